"""Random Python functions, in which a name takes whatever types its paths give it."""

import random

INTEGERS = ["bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float32", "float64"]
LARGE = [100, 127, 255, 1000, 2**31, 2**32 - 1, 2**53 + 1, 0x1E3779B97F4A7C15, 2**63, 2**64 - 1]
MASKS = [0xFF, 0xFFFF, 0xFFFFFFFF, 2**63 - 1, 2**64 - 1]


class Program:
    """`f(a, b, c)`, or with an array, `f(a, b, c, x)`.

    An expression is *whole*, when it is an integer or a bool of any type, or *real*, when it may also be a float. Beyond
    that, nothing is done to keep types apart.
    """

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        # A signed integer and a uint64 make a float, so that a program seldom has both.
        self.integers = rng.choice([INTEGERS[:7], INTEGERS[:7], ["bool", "uint8", "uint32", "uint64"]])
        self.dtypes = [rng.choice(self.integers[1:]), rng.choice(self.integers), rng.choice(FLOATS)]
        self.element = rng.choice([None, None, *self.integers[1:], *FLOATS]) if seed % 2 else None
        self.names = {True: ["a", "b"], False: ["c"]}
        self.lists = {True: [], False: []}
        self.lines, self.count = [], 0
        for _ in range(rng.randint(1, 4)):
            self.statement(1)
        self.is_whole = rng.random() < 0.7
        result = self.expression(self.is_whole, 2, prefer=self.names[self.is_whole][-1])
        self.lines.append(f"    return {f'int({result}) & {2**64 - 1}' if self.is_whole and self.element else result}")
        header = f"def f(a, b, c{', x' * bool(self.element)}):"
        self.text = "\n".join(["import math", "import numpy as np", header, *self.lines, ""])

    @property
    def signature(self):
        """None for an elementwise function, which needs none."""
        result = "uint64" if self.is_whole else "float64"
        return self.element and f"{', '.join(self.dtypes)}, N * {self.element} -> {result}"

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def statement(self, depth):
        rng, whole = self.rng, self.rng.random() < 0.7
        write = lambda text: self.lines.append("    " * depth + text)
        locals_ = [name for name in self.names[whole] if name.startswith("v")]
        match rng.randrange(11):
            case 0 | 1 if depth < 3 and locals_:
                write(f"if {self.condition(1)}:")
                self.block(depth + 1)
                if rng.random() < 0.5:
                    write("else:")
                    self.block(depth + 1)
            case 2 | 3 if depth < 3 and locals_:
                item, (iterable, is_whole) = f"i{self.fresh()}", self.iterable(None)
                write(f"for {item} in {iterable}:")
                self.block(depth + 1, (is_whole, item))
                if rng.random() < 0.2:
                    write(f"    if {self.condition(1)}:\n{'    ' * (depth + 2)}break")
            case 4 if self.lists[whole]:
                operator = rng.choice(["", "", "+"])
                write(f"{rng.choice(self.lists[whole])}[{rng.randrange(3)}] {operator}= {self.expression(whole, 1)}")
            case 5 if depth == 1:
                name = f"l{self.fresh()}"
                write(f"{name} = {self.list(whole)}")
                self.lists[whole].append(name)
            case 6 if depth == 1:
                self.set_on_some_paths(whole)
            case _ if locals_ and (depth > 1 or rng.random() < 0.4):
                name = rng.choice(locals_)
                if rng.random() < 0.4:
                    write(f"{name} {self.operator(whole)}= {self.expression(whole, 1)}")
                else:
                    write(f"{name} = {self.expression(whole, 2, prefer=name)}")
            case _:
                name = self.fresh()
                write(f"{name} = {self.expression(whole, rng.randrange(3))}")
                self.names[whole].append(name)

    def set_on_some_paths(self, whole):
        """A name that is None or unassigned until a loop gives it a value."""
        name, item, (iterable, is_whole) = self.fresh(), f"i{self.fresh()}", self.iterable(whole)
        self.names[is_whole].append(item)
        value, condition = self.expression(whole, 1, prefer=item), self.condition(0)
        self.names[is_whole].pop()
        if self.rng.random() < 0.25:
            lines = [f"for {item} in {iterable}:", f"    {name} = {value}", f"{name} = {name}"]
        else:
            test = self.rng.choice([condition, f"{name} is None or {item} < {name}", f"{name} != {item}"])
            last = self.rng.choice(["{0} if {1} is None else {1}", "{1} or {0}"]).format(self.literal(whole), name)
            loop = [f"for {item} in {iterable}:", f"    if {test}:", f"        {name} = {value}"]
            lines = [f"{name} = None", *loop, f"{name} = {last}"]
        self.lines += [f"    {line}" for line in lines]
        self.names[whole].append(name)

    def block(self, depth, item=None):
        outer = {whole: list(names) for whole, names in self.names.items()}
        if item:
            self.names[item[0]].append(item[1])
        for _ in range(self.rng.randint(1, 2)):
            self.statement(depth)
        self.names = outer

    def iterable(self, whole):
        """Some items, and whether they are whole. They are if that is asked for."""
        choices = [("range(3)", True), ("range(int(a) & 3)", True), ("range(int(a) % 5, -2, -2)", True)]
        choices += [(name, kind) for kind, names in self.lists.items() for name in names]
        if self.element:
            choices += [(text, self.element not in FLOATS) for text in ("x", "x", "x", "x[1:]")]
        return self.rng.choice([choice for choice in choices if choice[1] or not whole])

    def with_item(self, whole):
        """The inside of a comprehension."""
        item, (iterable, is_whole) = f"i{self.fresh()}", self.iterable(whole)
        self.names[is_whole].append(item)
        text = f"{self.expression(whole, 1, prefer=item)} for {item} in {iterable}"
        text += f" if {self.condition(0)}" * (self.rng.random() < 0.3)
        self.names[is_whole].pop()
        return text

    def list(self, whole):
        if self.rng.random() < 0.3:
            self.names[True].append("k")
            text = f"[{self.expression(whole, 1, prefer='k')} for k in range(3)]"
            self.names[True].pop()
            return text
        name = self.rng.choice(self.names[whole])
        return f"[{', '.join(self.rng.choice([name, self.literal(whole)]) for _ in range(3))}]"

    def operator(self, whole):
        return self.rng.choice([*"++--**", "//", "%", *"&|^"] if whole else [*"++--**/"])

    def literal(self, whole):
        if not whole:
            return self.rng.choice(["0.0", "0.5", "2.0", "(-1.25)", "math.inf", "3.0"])
        value = self.rng.choice(LARGE[: self.rng.choice([3, 3, None])] if self.rng.random() < 0.2 else range(8))
        return "(-1)" if self.rng.random() < 0.05 else str(value)

    def condition(self, depth):
        a, b = (self.expression(self.rng.random() < 0.7, depth) for _ in range(2))
        return f"({a} {self.rng.choice(['<', '<=', '>', '==', '!='])} {b})"

    def expression(self, whole, depth, prefer=None):
        rng = self.rng
        if not whole and not prefer and rng.random() < 0.4:
            return self.expression(True, depth)
        if depth == 0:
            if prefer:
                return prefer
            if self.lists[whole] and rng.random() < 0.3:
                return f"{rng.choice(self.lists[whole])}[{rng.choice(['0', '-1', 'int(a) % 3'])}]"
            return self.literal(whole) if rng.random() < 0.3 else rng.choice(self.names[whole][-4:])
        a, b = self.expression(whole, depth - 1, prefer), self.expression(whole, rng.randrange(depth))
        if rng.random() < 0.3:
            a, b = b, a
        shared = [
            lambda: f"({a} {self.operator(whole)} {b})",
            lambda: f"({a} {self.operator(whole)} {b})",
            lambda: f"({a} {self.operator(whole)} {b})",
            lambda: f"({a} if {self.condition(0)} else {b})",
            lambda: f"({a} {rng.choice(['and', 'or'])} {b})",
            lambda: f"{rng.choice(['min', 'max'])}({a}, {b})",
            lambda: f"{rng.choice(['np.minimum', 'np.maximum', 'np.add'])}({a}, {b})",
            lambda: f"np.where({self.condition(0)}, {a}, {b})",
            lambda: f"{rng.choice(['abs', 'np.abs'])}({a})",
            lambda: f"({a} * {rng.choice(['sum', 'sum', 'min', 'max', 'any', 'all'])}({self.with_item(whole)}))",
            lambda: f"({a} + {rng.choice(['sum', 'max', 'math.prod', 'np.sum', 'np.min'])}({self.list(whole)}))",
        ]
        own = [
            lambda: f"(int({a}) {self.operator(True)} int({b}))",
            lambda: (
                f"(int({a}) * {rng.choice(LARGE)} + {rng.choice(LARGE)} >> {rng.choice([0, 7, 33])} & {rng.choice(MASKS)})"
            ),
            lambda: f"({a} {rng.choice(['<<', '>>', '**'])} {rng.choice(['2', '5', f'(int({b}) & 7)'])})",
            lambda: f"({rng.choice(['bool', 'not ', 'int', '-int', '~int'])}({a}))",
            lambda: f"({self.condition(0)} + {self.condition(0)} + {a})",
            lambda: f"({a} + {rng.choice(['int', 'round', 'math.floor', 'math.isnan'])}({self.expression(False, 1)}))",
            lambda: f"np.{rng.choice(self.integers[1:])}({a})",
            lambda: f"np.clip({a}, 1, 100)",
            lambda: f"({' + '.join([f'({self.expression(False, 1)} > 0.5)'] * 2)} + {a})",
        ]
        if not whole:
            own = [
                lambda: f"{rng.choice(['float', 'np.float32', 'np.float64', 'np.floor', 'math.fabs'])}({a})",
                lambda: f"{rng.choice(['math.sqrt', 'math.log1p', 'np.sqrt'])}(abs({a} * 1.0))",
                lambda: f"({a} ** 2)",
                lambda: f"np.sum(x * {a})" if self.element else f"max(0, min({a}, 1))",
            ]
        return rng.choice(shared + own)()
