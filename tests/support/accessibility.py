"""What axe finds on a page, in both colour schemes and at two widths."""

from axe_playwright_python.sync_playwright import Axe

ALL_RULES = {"rules": {"target-size": {"enabled": True}}}
RULES_OF_LOOKS = {
    "runOnly": ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]
}
LOOKS = [("dark", 1280, ALL_RULES), ("light", 320, RULES_OF_LOOKS)]
FINISH_TRANSITIONS = "document.getAnimations().forEach(each => each.transitionProperty && each.finish())"


def faults(page, looks=LOOKS):
    page.wait_for_load_state()  # a click returns before the next page has run its scripts
    page.evaluate(Axe().axe_script)
    for scheme, width, rules in looks:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate(FINISH_TRANSITIONS)
        where = f"{page.url[:80]} ({scheme}, {width} wide)"
        options = rules | {"resultTypes": ["violations"]}
        for found in page.evaluate("async options => (await axe.run(options)).violations", options):
            if found["impact"] in ("serious", "critical"):
                yield from (f"{where} {found['id']}: {node['html'][:200]}" for node in found["nodes"])
        if page.evaluate("document.documentElement.scrollWidth") > width:
            yield f"{where} scrolls sideways"
