"""Work that staff send in for a worker to do: uploads, jobs, new studies, and the write API."""
