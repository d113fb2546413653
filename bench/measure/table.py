"""Figures as a Markdown table, with a verdict beside each that has a target."""


class Table:
    def __init__(self, title: str, *columns: str) -> None:
        self.title = title
        self.rows = [list(columns), ["---"] * len(columns)]
        self.missed = False

    def add(self, *cells: object) -> None:
        self.rows.append(list(map(str, cells)))

    def at_least(self, value: float, target: float, form: str) -> str:
        return self._judge(value >= target, form.format(value), form.format(target))

    def at_most(self, value: float, target: float, form: str) -> str:
        return self._judge(value <= target, form.format(value), form.format(target))

    def _judge(self, met: bool, value: str, target: str) -> str:
        self.missed |= not met
        return value if met else f"{value} (**missed** {target})"

    def __str__(self) -> str:
        return "\n".join([self.title, "", *(f"| {' | '.join(row)} |" for row in self.rows)])
