//! What Python and NumPy have and the table lacks.

/// The rest of NumPy 2's main namespace.
const NUMPY: &str = "\
    apply_over_axes array2string array_equiv array_repr array_str asarray_chkfinite asfortranarray asmatrix bartlett \
    base_repr binary_repr block bmat broadcast busday_count busday_offset busdaycalendar byte bytes_ cdouble choose \
    clongdouble common_type complex256 complexfloating csingle datetime64 datetime_as_string datetime_data \
    diag_indices_from diagflat dsplit ediff1d einsum_path errstate euler_gamma float128 floating \
    format_float_positional format_float_scientific from_dlpack frombuffer fromfile fromiter frompyfunc fromregex \
    fromstring genfromtxt get_printoptions getbufsize geterr geterrcall half histogram2d histogram_bin_edges \
    histogramdd i0 inexact intc integer is_busday iscomplexobj isfortran isnat isrealobj isscalar issubdtype \
    iterable kaiser load loadtxt long longdouble longlong ma mask_indices matrix matvec may_share_memory memmap \
    min_scalar_type mintypecode nditer nested_iters object_ packbits piecewise place poly poly1d \
    polyadd polyder polydiv polyint polymul polynomial polysub printoptions promote_types random real_if_close \
    recarray record require resize rollaxis roots row_stack s_ save savetxt savez savez_compressed set_printoptions \
    setbufsize seterr seterrcall setxor1d shares_memory short signedinteger sort_complex spacing str_ timedelta64 \
    tril_indices_from trim_zeros triu_indices_from typename ubyte uint uintc ulong ulonglong unpackbits \
    unsignedinteger ushort vecmat vectorize";

pub(in crate::check) fn is_numpys(name: &str) -> bool {
    NUMPY.split_whitespace().any(|known| known == name)
}

/// What to write instead.
pub(in crate::check) fn hint(name: &str) -> Option<&'static str> {
    Some(match name {
        "true" | "false" => "write `True` or `False`",
        "tolist" => "write `list(x)`, or keep the array",
        "prange" => "write `range`: a loop whose iterations are independent gets threads by itself",
        "map" | "filter" | "vectorize" | "fromiter" => "write a comprehension, or select by a mask",
        "random" | "rand" | "randn" | "randint" | "default_rng" | "normal" | "uniform" | "seed" => {
            "a kernel has no state; write `philox_uniform(key, arange(n))`, or `philox_normal` or `philox_bits`"
        }
        "norm" | "solve" | "inv" | "det" | "cholesky" | "qr" | "eigh" | "svd" | "lstsq" => {
            "it is in `linalg`, as in `linalg.norm(x)`"
        }
        "rfft" | "irfft" | "ifft" | "fft2" | "fftfreq" => "it is in `fft`, as in `fft.rfft(x)`",
        "eig" | "eigvals" => "for a symmetric or Hermitian matrix, write `linalg.eigh`",
        "place" => "write `x[mask] = values`",
        "piecewise" | "choose" => "write `select` or `where`",
        "dsplit" => "write `split`, with an `axis`",
        "issubdtype" => "write `isdtype`, as in `isdtype(x.dtype, 'integral')`",
        _ => return None,
    })
}
