from battles.admin import contestants, generation, outputs, prompts

__all__ = ["contestants", "generation", "outputs", "prompts"]
