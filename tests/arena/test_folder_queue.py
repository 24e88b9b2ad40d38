from arena.celery import app
from arena.folder_queue import dumps


def test_a_worker_cannot_take_a_message_that_is_still_being_written(monkeypatch):
    with app.connection_for_write() as writer, app.connection_for_read() as reader:
        outbox, inbox, seen = writer.SimpleQueue("probe"), reader.SimpleQueue("probe"), []

        def look_meanwhile(payload):
            seen.append(inbox.queue.get())
            return dumps(payload)

        for module in ("kombu.transport.filesystem", "arena.folder_queue"):
            monkeypatch.setattr(f"{module}.dumps", look_meanwhile)
        outbox.put("hello")
        assert (seen, inbox.queue.get(no_ack=True).payload) == ([None], "hello")
