// What generated code may call in libm.so.6.

#include "Stub.h"

#define BOTH(name) ORIGINAL(name) ORIGINAL(name##f)

// clang-format off
BOTH(acos) BOTH(acosh) BOTH(asin) BOTH(asinh) BOTH(atan) BOTH(atan2)
BOTH(atanh) BOTH(cbrt) BOTH(ceil) BOTH(copysign) BOTH(cos) BOTH(cosh)
BOTH(erf) BOTH(erfc) BOTH(expm1) BOTH(fabs) BOTH(floor) BOTH(fma)
BOTH(fmax) BOTH(fmin) BOTH(fmod) BOTH(frexp) BOTH(ldexp) BOTH(llrint)
BOTH(llround) BOTH(log10) BOTH(log1p) BOTH(lrint) BOTH(lround) BOTH(modf)
BOTH(nearbyint) BOTH(remainder) BOTH(rint) BOTH(round) BOTH(sin) BOTH(sincos)
BOTH(sinh) BOTH(sqrt) BOTH(tan) BOTH(tanh) BOTH(trunc)
ORIGINAL(exp10)      SINCE("2.32", exp10f)
SINCE("2.29", exp)   SINCE("2.27", expf)
SINCE("2.29", exp2)  SINCE("2.27", exp2f)
SINCE("2.29", log)   SINCE("2.27", logf)
SINCE("2.29", log2)  SINCE("2.27", log2f)
SINCE("2.29", pow)   SINCE("2.27", powf)
SINCE("2.25", roundeven) SINCE("2.25", roundevenf)
