"""Where the arena's modules and names went after a release. Nothing else mentions the old ones."""

from humaneval_ratings.aliasing import keep_importable

OLD_NAMES = {
    "battles.admin.base": "infra.admin_pages",
    "battles.admin.base:FreezableRow": "infra.admin_pages:Row",
    "battles.admin.reasons": "infra.admin_pages",
    "battles.admin.tasks": "infra.admin_pages",
    "battles.file_store": "infra.file_store",
    "battles.file_store.base": "infra.file_store.base",
    "battles.file_store.bucket": "infra.file_store.bucket",
    "battles.file_store.folder": "infra.file_store.folder",
    "battles.locks": "infra.locks",
    "battles.lookup": "infra.lookup",
    "battles.media.ranges": "infra.ranges",
    "battles.migration_state": "infra.database",
    "battles.redaction": "infra.redaction",
    "battles.spreadsheets": "infra.spreadsheets",
    "battles.statements": "infra.statements",
    "battles.statements.compiling": "infra.statements.compiling",
    "battles.statements.running": "infra.statements.running",
    "battles.statements.storing": "infra.statements.storing",
    "dumps.bulk": "infra.database",
    "dumps.cut": "infra.database",
}

keep_importable(OLD_NAMES)
