from battles.admin import contestants, outputs, prompts

__all__ = ["contestants", "outputs", "prompts"]
