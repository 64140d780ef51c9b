"""Every decision of the generators goes through one function, so that anything can drive them."""


class Chooser:
    """`choose(n)` gives an int below `n`. Zero stands for the simplest alternative."""

    def __init__(self, choose):
        self.choose = choose

    def pick(self, options):
        return options[self.choose(len(options))] if len(options) > 1 else options[0]

    def chance(self, percent):
        return self.choose(100) >= 100 - percent

    def weighted(self, options):
        """The second item of one of these (weight, item) pairs."""
        point = self.choose(sum(weight for weight, _ in options))
        for weight, item in options:
            if (point := point - weight) < 0:
                return item
