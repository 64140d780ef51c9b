from autograph_runtime.ir.definition import Primitive as Primitive
