import collections
import re
import subprocess
from typing import NamedTuple

from prometheus_client.openmetrics import parser

OPENMETRICS = {"Accept": "application/openmetrics-text;version=1.0.0"}

NAME = r"[a-zA-Z_][a-zA-Z0-9_]*"
QUOTED = r'[^"\\\n]*(?:\\[\\"n][^"\\\n]*)*'
LABEL = re.compile(rf'({NAME})="({QUOTED})"')
SAMPLE = re.compile(rf'({NAME})(?:{{({NAME}="{QUOTED}"(?:,{NAME}="{QUOTED}")*)}})? (\S+)')
ESCAPE = re.compile(r"\\(.)")


class Sample(NamedTuple):
    name: str
    labels: dict
    value: int | float  # whole numbers stay exact


def parse_sample(line):
    match = SAMPLE.fullmatch(line)
    assert match, f"not a sample: {line!r}"
    name, label_text, value = match.groups("")
    pairs = LABEL.findall(label_text)
    if "\\" in label_text:
        pairs = [(key, ESCAPE.sub(lambda m: "\n" if m[1] == "n" else m[1], text)) for key, text in pairs]
    labels = dict(pairs)
    assert len(labels) == len(pairs), f"a label appears twice: {line!r}"
    return Sample(name, labels, int(value) if value.isdigit() else float(value))


class Metrics:
    """A scrape in either format. Refuses bad syntax, a family without a type or in two pieces, and a repeated series.

    Methods take label values to match, as in sum("amdgpu_sq_waves_total", gpu="0000:03:00.0", se=1).
    A value of None matches a series without that label.
    """

    def __init__(self, text):
        self.text = text
        self.types = {}
        self.samples = collections.defaultdict(list)
        assert text == "" or text.endswith("\n"), "the last line is cut short"
        family = None
        for line in text.split("\n")[:-1]:
            if line.startswith("# TYPE "):
                _, _, family, kind = line.split(" ")
                assert family not in self.types, f"{family} is declared twice"
                self.types[family] = kind
            elif not line.startswith("#"):
                sample = parse_sample(line)
                assert sample.name in (family, f"{family}_total", f"{family}_info"), f"outside its family: {line!r}"
                self.samples[sample.name].append(sample)
        self._refuse_repeated_series()

    def _refuse_repeated_series(self):
        for name, samples in self.samples.items():
            # To Prometheus, an empty label is no label.
            series = collections.Counter(frozenset(pair for pair in s.labels.items() if pair[1]) for s in samples)
            labels, count = series.most_common(1)[0]
            assert count == 1, f"{name}{dict(labels)} appears {count} times"

    def __contains__(self, name):
        return name in self.samples

    def __len__(self):
        return sum(map(len, self.samples.values()))

    def __bool__(self):
        return True

    @property
    def names(self):
        return set(self.samples)

    def select(self, name, /, **labels):
        wanted = [(key, None if value is None else str(value)) for key, value in labels.items()]
        return [s for s in self.samples.get(name, []) if all(s.labels.get(key) == value for key, value in wanted)]

    def get(self, name, /, **labels):
        """The value of the one matching series, or None where there is none."""
        found = self.select(name, **labels)
        assert len(found) <= 1, f"{len(found)} series match {name}{labels}"
        return found[0].value if found else None

    def value(self, name, /, **labels):
        """The value of the one matching series, which must exist."""
        value = self.get(name, **labels)
        assert value is not None, f"no series {name}{labels}; there are {self.select(name)[:10]}"
        return value

    def sum(self, name, /, **labels):
        """0 where nothing matches; use select() to tell missing from zero."""
        return sum(sample.value for sample in self.select(name, **labels))

    def sum_by(self, name, by, /, **labels):
        """Sums by one label's value, or by the tuple of several labels' values."""
        sums = {}
        for sample in self.select(name, **labels):
            key = sample.labels.get(by) if isinstance(by, str) else tuple(map(sample.labels.get, by))
            sums[key] = sums.get(key, 0) + sample.value
        return sums

    def reason(self, collector, **labels):
        """The reason that one source gives for its state, or None where it has no status."""
        found = self.select("wavemeter_collector_info", collector=collector, **labels)
        assert len(found) <= 1, f"several statuses match: {found}"
        return found[0].labels["reason"] if found else None


def check_with_reference_parser(openmetrics_text):
    """Returns how many samples prometheus_client's strict OpenMetrics parser finds."""
    return sum(len(family.samples) for family in parser.text_string_to_metric_families(openmetrics_text))


def check_with_promtool(text):
    done = subprocess.run(["promtool", "check", "metrics"], input=text.encode(), capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
