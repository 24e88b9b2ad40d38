from battles.admin import contestants, dimensions, generation, outputs, prompts, translations

__all__ = ["contestants", "dimensions", "generation", "outputs", "prompts", "translations"]
