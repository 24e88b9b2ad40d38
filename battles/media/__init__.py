"""Pictures, sound and video: re-encoded so that only their content differs, and kept in the file store."""

from battles.media.encoding import encode
from battles.media.records import Media
from battles.media.storing import Staging, delete_media, media_output, read_media, store_media

__all__ = ["Media", "Staging", "delete_media", "encode", "media_output", "read_media", "store_media"]
