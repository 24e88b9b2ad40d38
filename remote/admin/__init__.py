from remote.admin import jobs, study, tokens

__all__ = ["jobs", "study", "tokens"]
