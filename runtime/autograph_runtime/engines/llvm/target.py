"""The processor that code is made for."""

from typing import NamedTuple


class Target(NamedTuple):
    triple: str
    cpu: str
    features: frozenset[str]
    width: int  # lanes in a vector, or 1 for scalar code
    wants_pow: bool = False  # in line, even for one lane

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))

    @property
    def is_avx2(self) -> bool:
        return self.width == 4 and "avx2" in self.features

    @property
    def is_avx512(self) -> bool:
        return self.width == 8 and "avx512dq" in self.features

    @property
    def registers(self) -> int:
        return 32 if self.is_arm or self.is_avx512 else 16

    @property
    def has_fma(self) -> bool:
        return self.is_arm or "fma" in self.features

    def inlines(self, function: str) -> bool:
        """Whether one of `elementary` is quicker than the library's."""
        if self.triple.startswith("nvptx"):
            return function not in ("exp", "pow")
        return self.has_fma and (self.width > 1 or (function == "pow" and self.wants_pow))

    @property
    def has_predicates(self) -> bool:
        """Whether a mask is a bit for each lane. Otherwise it is a word of ones or zeros."""
        return self.width in (1, 8)

    @property
    def confuses_zeros(self) -> bool:
        """Whether LLVM may turn `x if x < 0.0 else 0.0` into a minimum that prefers -0.0."""
        return not self.triple.startswith("x86_64")

    @property
    def converts_ints(self) -> bool:
        """Whether one instruction turns a vector of int64 into float64, and one turns it back."""
        return self.width == 1 or self.is_arm or "avx512dq" in self.features


def natural_width(features: frozenset[str]) -> int:
    return 8 if "avx512dq" in features else 4 if "avx2" in features else 2
