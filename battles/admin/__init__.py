from battles.admin import contestants, generation, job_runs, outputs, prompts, translations

__all__ = ["contestants", "generation", "job_runs", "outputs", "prompts", "translations"]
