def pytest_collection_modifyitems(items):
    """Leaves out what a kernel does not have, since a skipped test would count as a failure."""
    items[:] = [item for item in items
                if all(item.callspec.params["booted"] in mark.args for mark in item.iter_markers("kernels"))]
