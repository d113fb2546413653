import time


def wait_until(condition, what=None, timeout=60.0, interval=0.1):
    """Returns the first true value of condition(). Polls less and less often, since the machine may be loaded."""
    deadline = time.monotonic() + timeout
    pause = interval
    while True:
        expired = time.monotonic() > deadline
        value = condition()
        if value:
            return value
        if expired:
            code = getattr(condition, "__code__", None)
            what = what or (f"the condition at {code.co_filename}:{code.co_firstlineno}" if code else condition)
            raise AssertionError(f"waited {timeout:g} s in vain for {what}")
        time.sleep(pause)
        pause = min(pause * 1.3, interval * 5)
