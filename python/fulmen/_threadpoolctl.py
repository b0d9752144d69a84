"""Lets threadpoolctl list and limit Fulmen's threads, as it does those of any BLAS."""

from . import _library


def register() -> None:
    try:
        from threadpoolctl import LibController, register  # type: ignore[import-untyped]
    except ImportError:  # it is optional, and takes other libraries from 3.2 on
        return

    class Controller(LibController):  # type: ignore[misc]
        user_api = "blas"
        internal_api = "fulmen"
        filename_prefixes = ("_core.", "libfulmen.")
        check_symbols = ("fulmen_set_threads",)

        # threadpoolctl asks this of other packages' _core too, before it checks their symbols.
        def get_version(self) -> str | None:
            is_ours = hasattr(self.dynlib, "fulmen_version")
            return _library.version(self.dynlib) if is_ours else None

        def get_num_threads(self) -> int:
            return _library.threads(self.dynlib)

        def set_num_threads(self, num_threads: int) -> None:
            _library.set_threads(self.dynlib, num_threads)

    register(Controller)
