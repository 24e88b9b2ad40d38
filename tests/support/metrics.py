from prometheus_client.parser import text_string_to_metric_families


def read_metrics(text):
    """Values by name and labels, as in "arena_queue_length redis"."""
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}
