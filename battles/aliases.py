"""Finding the names by which an output gives its author away."""

import re
from collections.abc import Iterable, Sequence

# What well-known families call themselves, by a word in the model's name. Admins can edit the result.
FAMILIES = {
    **dict.fromkeys(("gpt", "chatgpt", "openai", "o1", "o3", "o4"), ("ChatGPT", "OpenAI", "GPT-3", "GPT-4")),
    "claude": ("Claude", "Anthropic"),
    "gemini": ("Gemini", "Google DeepMind", "trained by Google"),
    "gemma": ("Gemma", "Google DeepMind", "trained by Google"),
    "llama": ("Llama", "Meta AI", "by Meta"),
    "qwen": ("Qwen", "Alibaba", "通义千问"),
    "mistral": ("Mistral",),
    "mixtral": ("Mixtral", "Mistral"),
    "deepseek": ("DeepSeek",),
    "grok": ("Grok", "xAI"),
    "kimi": ("Kimi", "Moonshot AI"),
    "glm": ("ChatGLM", "Zhipu"),
    "vicuna": ("Vicuna", "LMSYS"),
    "smollm": ("SmolLM", "Hugging Face"),
}
# Thai, Chinese, Japanese and Korean put a name next to other words with no space between.
_LETTER = r"[^\W_\u0e00-\u0e7f\u2e80-\u9fff\uac00-\ud7af]"
_GAP = r"[\s_\-\u2010-\u2013]"
# Markdown's emphasis may end or begin between the words of a name, and does not show.
_MOST_MARKS = 3
_MARKS = f"[*_`~]{{0,{_MOST_MARKS}}}"


def usual_aliases(model_name: str) -> str:
    """One a line."""
    words = re.findall(r"\bo\d\b|[a-z]+", model_name.lower())
    return "\n".join(dict.fromkeys(alias for word in words for alias in FAMILIES.get(word, ())))


def first_leak(names: Iterable[str], output: Sequence[str], prompt: Sequence[str]) -> str | None:
    """A name that the output uses, as whole words, before the prompt has brought it up."""
    for name in names:
        pattern = _whole_words(name)
        for asked, answered in zip(prompt, output, strict=False):
            if pattern.search(asked):
                break
            if pattern.search(answered):
                return name
    return None


class NameWatch:
    """`first_leak` for an answer that is still being written."""

    def __init__(self, names: Iterable[str], prompt: Sequence[str]) -> None:
        unasked = [name for name in names if not any(map(_whole_words(name).search, prompt))]
        self._patterns = [_whole_words(name) for name in unasked]
        self._longest = max(map(_longest_spelling, unasked), default=0)

    def tells(self, text: str) -> bool:
        """A name at the very end may yet become another word, as Llama becomes llamas."""
        return any(found.end() < len(text) for found in self._finds(text))

    def harmless_part(self, text: str) -> str:
        """Up to the first name, and without an ending that may be the start of one."""
        starts = [found.start() for found in self._finds(text)]
        return text[: min([max(len(text) - self._longest, 0), *starts])]

    def _finds(self, text: str) -> list[re.Match[str]]:
        return [found for pattern in self._patterns if (found := pattern.search(text))]


def _longest_spelling(name: str) -> int:
    return len(name) + 2 * _MOST_MARKS * len(re.findall(_GAP, name))


def _whole_words(name: str) -> re.Pattern[str]:
    words = f"{_MARKS}{_GAP}?{_MARKS}".join(map(re.escape, re.split(f"{_GAP}+", name)))
    version = r"\d*" if name[-1:].isalpha() else ""  # as in Qwen2.5
    return re.compile(f"(?<!{_LETTER}){words}{version}(?!{_LETTER})", re.IGNORECASE)
