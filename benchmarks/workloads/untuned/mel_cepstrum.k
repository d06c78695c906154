# Mel-frequency cepstral coefficients of a short-time Fourier transform, less their mean over time.
kernel mel_cepstrum(spectra: T * F * complex64, bank: F * M * float32, basis: M * C * float32) -> T * C * float32:
    energy = spectra.real**2 + spectra.imag**2
    decibels = 10 * log10(maximum(energy @ bank, 1e-10))
    cepstra = maximum(decibels, decibels.max() - 80) @ basis
    return cepstra - cepstra.mean(axis=0)
