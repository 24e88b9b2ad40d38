"""The write API, under /api/v1/manage/. Its views are thin callers of what the admin and the commands use."""
