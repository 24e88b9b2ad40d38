"""How long the curators' pages take with a large pool, beside the same pages with a small one."""

import statistics
import time

from benchmarks.scratch_arena import fill_pool, start_django

PAGES = {
    "Front page": "/admin/",
    "Prompts": "/admin/battles/prompt/",
    "Prompts, searched": "/admin/battles/prompt/?q=question+7",
    "Duplicates": "/admin/battles/prompt/?duplicate=yes",
    "Outputs": "/admin/battles/output/",
    "Models": "/admin/battles/contestant/",
    "Coverage": "/admin/battles/prompt/coverage/",
}


def main() -> None:
    start_django()
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_superuser("admin"))

    def milliseconds(path: str) -> float:
        start = time.perf_counter()
        assert client.get(path).status_code == 200
        return (time.perf_counter() - start) * 1000

    columns = []
    for name, prompts in (("small", 100), ("large", 1400)):
        fill_pool(prompts, 50, name)
        columns.append([statistics.median(milliseconds(path) for _ in range(5)) for path in PAGES.values()])
    print("| Page | 100 prompts | 1,500 prompts |\n|---|---:|---:|")
    for page, small, large in zip(PAGES, *columns, strict=True):
        print(f"| {page} | {small:.0f} ms | {large:.0f} ms |")


if __name__ == "__main__":
    main()
