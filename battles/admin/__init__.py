from battles.admin import contestants, dimensions, generation, job_runs, outputs, prompts, translations

__all__ = ["contestants", "dimensions", "generation", "job_runs", "outputs", "prompts", "translations"]
