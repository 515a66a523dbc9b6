"""The worker that runs queued jobs."""
