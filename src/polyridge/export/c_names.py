"""The words that a C export may not use as names, whether it is compiled as C or as C++."""

# Keywords, then the lower-case macros of compilers and of the standard headers.
_WORDS = """
    auto break case char const continue default do double else enum extern float for goto if
    inline int long register restrict return short signed sizeof static struct switch typedef
    union unsigned void volatile while alignas alignof asm bool constexpr false nullptr
    static_assert thread_local true typeof typeof_unqual
    and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield compl
    concept const_cast consteval constinit contract_assert decltype delete dynamic_cast explicit
    export friend mutable namespace new noexcept not not_eq operator or or_eq private protected
    public reinterpret_cast requires static_cast template this throw try typeid typename using
    virtual wchar_t xor xor_eq
    complex errno far i386 imaginary isnan linux math_errhandling near noreturn stderr stdin stdout
    sun unix
"""
# The functions that an export calls, which an argument would hide.
_CALLED = "log exp sqrt asinh sinh"
_MATHS = f"""
    {_CALLED} acos acosh asin atan atan2 atanh cbrt ceil copysign cos cosh drem erf erfc exp10 exp2
    expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb isinf isnan j0 j1 jn
    ldexp lgamma llrint llround log10 log1p log2 logb lrint lround modf nan nearbyint nextafter
    nexttoward pow remainder remquo rint round scalb scalbln scalbn significand sin sincos tan tanh
    tgamma trunc y0 y1 yn
"""
# What else <math.h> defines, and the names in the C library that someone might choose.
_LIBRARY = """
    main std double_t float_t fpclassify isfinite isgreater isgreaterequal isless islessequal
    islessgreater isnormal isunordered signbit signgam NAN INFINITY HUGE_VAL HUGE_VALF HUGE_VALL
    NULL M_E M_PI abort abs assert calloc clock close conj div exit free index labs malloc open
    printf puts raise rand random read remove rename scanf signal system time write
"""

NOT_FOR_ARGUMENTS = frozenset(_WORDS.split()) | {
    name + ending for name in _CALLED.split() for ending in ("", "f")
}
NOT_FOR_FUNCTIONS = frozenset([*_WORDS.split(), *_LIBRARY.split()]) | {
    name + ending for name in _MATHS.split() for ending in ("", "f", "l")
}
