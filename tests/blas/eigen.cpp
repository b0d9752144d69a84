// Eigen on a BLAS alone: it hands products and triangular solves to it, also within its own LU.
#define EIGEN_USE_BLAS
#include <Eigen/Dense>

#include <complex>
#include <cstdio>

template <typename Scalar> static bool solves() {
    using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
    const Matrix a = Matrix::Random(300, 300), b = Matrix::Random(300, 20);
    const Matrix s = a * a.adjoint() + Matrix::Identity(300, 300);
    const Matrix x = a.partialPivLu().solve(b), y = s.llt().solve(b);
    const auto bound = 300 * Eigen::NumTraits<Scalar>::epsilon();
    return (a.lazyProduct(x) - b).norm() < bound * a.norm() * x.norm() &&
           (s.lazyProduct(y) - b).norm() < bound * s.norm() * y.norm();
}

int main() {
    const bool passes = solves<float>() && solves<std::complex<double>>();
    std::puts(passes ? "solved" : "wrong");
    return !passes;
}
