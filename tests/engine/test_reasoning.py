import pytest

from humaneval_ratings.reasoning import without_reasoning


@pytest.mark.parametrize(
    ("text", "prompt", "answer"),
    [
        ("Let me see.\n</think>\nYes", "", "Yes"),
        ("\n<thinking>a</thinking><think>b</think> Yes", "", "Yes"),
        ("[THINK]a[/THINK]Yes", "", "Yes"),
        ("<think>a</think>Close it with </think>.", "What ends <think>?", "Close it with </think>."),
        ("<think>never ends", "", ""),
        ("Use `</think>` to close it.", "", None),
        ("They write <think>this</think> first.", "", None),
        ("The tag </think> closes it.", "What is </think>?", None),
        ("<reasoning>a</reasoning> b", "Put it in <reasoning> tags", None),
        ('Cut it:\n```python\nreply.split("</think>")[-1]\n```', "", None),
        ("Like so:\n```\n</think>\n```\nDone", "", None),
        ("answer = reply.split('</think>')[-1]", "", None),
        ("The reasoning ends at </think> and the answer follows.", "", None),
        ("Its closing tag is:\n</think>\nDrop what is before it.", "", None),
        ("Try `a`. That works.</think>Use a.", "", "Use a."),
        ("Try:\n```\nx\n```\n</think>\n\nUse x.", "", "Use x."),
        ('<think>Split on "</think>", then.</think>Split it.', "", "Split it."),
        ("<think>Try:\n```\nx</think>Yes", "", "Yes"),
        ("<think> and </think> enclose reasoning.", "What is <think>?", None),
        (
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes<|return|>",
            "",
            "Yes",
        ),
        ("<|start|>assistant<|channel|>analysis<|message|>Hm, and", "", ""),
        ("analysisThey want a city.assistantfinalLima.", "", "Lima."),
        ("It writes <|channel|>final<|message|> first.", "", None),
        ("analysis of assistantfinal", "", None),
        ("Try:\n\n    clean = re.sub(r'^.*?</think>', '', reply)", "", None),
        ("Remove it with the pattern .*?</think> and trim.", "", None),
        ("推理模型会用</think>来结束思考。", "", None),
        ("It ends its reasoning with\n</think>\nand then answers.", "", None),
        ("So the answer is 42</think>\n\n42", "", "42"),
        ('They want "Lima"</think>\n\nLima.', "", "Lima."),
        ("So: **42**</think>**42**", "", "**42**"),
        ("Let me write it out:\n</think>\n\nLima.", "", "Lima."),
        ("Try:\n```\nx\n</think>\n\nLima.", "", "Lima."),
        ("Try:\n```\nx\n```</think>\n\nLima.", "", "Lima."),
        ("我想一想。</think>答案是四。", "", "答案是四。"),
        ("    indented code", "", None),
    ],
)
def test_inline_reasoning_goes_and_talk_of_its_tags_stays(text, prompt, answer):
    assert without_reasoning(text, prompt) == (text if answer is None else answer)
