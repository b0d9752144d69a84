"""Each way to a built Fulmen: `cmake --install`, the .deb and the tarball."""

import re
import shlex

import pytest
from commands import BUILD, ROOT, need, run
from models import write_model

LIBRARIES = ["fulmen", "fulmen_blas", "fulmen_llm"]


@pytest.fixture(params=["installed", "unpacked_deb", "unpacked_tarball"])
def prefix(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.gguf"
    write_model(path)
    return path


def libraries_in(prefix):
    (library,) = prefix.rglob("libfulmen.so")
    return library.parent


def dynamic_entries(file, kind):
    return re.findall(rf"\({kind}\).*\[(.*)\]", run("readelf", "-d", file, env={"LC_ALL": "C"}))


def global_names(file):
    table = ["--dynamic"] if file.suffix == ".so" else []
    symbols = run("nm", "--extern-only", "--defined-only", *table, file)
    return set(re.findall(r"^\w+ [^A] (\w+)", symbols, re.MULTILINE))  # A is a version's name


def test_has_every_file(prefix, version):
    folder = libraries_in(prefix)
    for name in LIBRARIES:
        shared = folder / f"lib{name}.so"
        assert shared.resolve().name == f"lib{name}.so.{version}"
        assert dynamic_entries(shared, "SONAME") == [f"lib{name}.so.{version.split('.')[0]}"]
        assert (folder / f"lib{name}.a").is_file()
        assert (folder / f"pkgconfig/{name}.pc").is_file()
    headers = [{h.name for h in (top / "include/fulmen").iterdir()} for top in (prefix, ROOT)]
    assert headers[0] == headers[1]
    assert (prefix / "share/doc/fulmen/LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    assert (prefix / "share/man/man1/fulmen.1").is_file()


def test_nothing_points_outside_the_prefix(prefix):
    folder = libraries_in(prefix)
    for file in [*folder.glob("cmake/fulmen/*"), *folder.glob("pkgconfig/*")]:
        assert str(ROOT) not in file.read_text() and str(BUILD) not in file.read_text()
    for file in [prefix / "bin/fulmen", *folder.glob("*.so")]:
        for path in dynamic_entries(file, "R(?:UN)?PATH"):
            assert all(entry.startswith("$ORIGIN") for entry in path.split(":")), file


def test_the_command_runs_on_the_libraries_beside_it(prefix, version):
    assert run(prefix / "bin/fulmen", "--version") == f"fulmen {version}\n"
    found = re.findall(r"libfulmen\S* => (\S+)", run("ldd", prefix / "bin/fulmen"))
    assert found and all(path.startswith(str(prefix)) for path in found)


def build_found(project, prefix, *options):
    need("c++")
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", *options, cwd=project)
    run("cmake", "--build", "build", cwd=project)
    return project / "build"


def test_find_package(prefix, new_project, version):
    build = build_found(new_project("found"), prefix)
    for program in ("app", "app_cpp"):
        assert run(build / program) == f"multiplied with {version}\n"
    assert str(prefix) in run("ldd", build / "app")


def test_find_package_has_every_library(installed, new_project, model):
    project = new_project("found")
    build = build_found(project, installed, "-Devery_library=ON", "-Dcomponents=gpu;gguf;llm")
    assert "multiplied" in run(build / "app_static")
    for kind in ("", "_static"):
        assert run(build / f"blas{kind}") == "product 32, errors 1\n"
        assert run(build / f"llm{kind}", model) == "fed a token\n"
    for program in ("app_static", "blas_static", "llm_static"):
        assert "libfulmen" not in run("ldd", build / program)
    assert "no component 'fpga'" in run("cmake", "-Dcomponents=fpga", build, status=1)


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_pkg_config(installed, new_project, model, version, static):
    need("pkg-config", "c++")
    folder, project = libraries_in(installed), new_project("found")

    def build_and_run(compiler, source, package, *arguments, env=None):
        query = ["--cflags", "--libs", *["--static"] * static, f"{package} = {version}"]
        flags = run("pkg-config", *query, env={"PKG_CONFIG_PATH": folder / "pkgconfig"})
        link = "-static" if static else f"-Wl,-rpath,{folder}"
        run(compiler, source, *shlex.split(flags), link, "-o", "app", cwd=project)
        return run(project / "app", *arguments, env=env)

    # The summary is printed by a destructor, which a static link must not lose.
    printed = build_and_run("cc", "multiply.c", "fulmen", env={"FULMEN_VERBOSE": "summary"})
    assert f"multiplied with {version}" in printed and "200x200x200" in printed
    assert "multiplied" in build_and_run("c++", "multiply.cpp", "fulmen")
    assert build_and_run("cc", "blas.c", "fulmen_blas") == "product 32, errors 1\n"
    assert build_and_run("cc", "llm.c", "fulmen_llm", model) == "fed a token\n"


def test_the_deb_declares_what_it_needs(deb, packages):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    names = {re.match(r"[a-z]+", entry.strip())[0] for entry in depends.split(",")}
    assert names == {
        "libc",
        "libcurl",
        "libedit",
        "libevent",
        "libjansson",
        "libnettle",
        "libpcre",
        "libutf",
    }
    assert run("dpkg-deb", "--info", deb, "triggers") == "activate-noawait ldconfig\n"
    for line in run("dpkg-deb", "--contents", deb).splitlines():
        assert re.match(r"(lrwxrwxrwx|.rw.r-.r-.) root/root .* \./usr/", line), line


def test_the_deb_offers_an_alternative_blas(deb, tmp_path):
    """Its scripts run on a private root, in which Netlib's priority of 10 is already on offer."""
    root = tmp_path / "root"
    run("dpkg-deb", "--raw-extract", deb, root)
    triplet = run("cc", "-print-multiarch").strip()
    link, name = f"/usr/lib/{triplet}/libblas.so.3", f"libblas.so.3-{triplet}"
    for folder in (f"usr/lib/{triplet}", "etc/alternatives", "var/lib/dpkg", "var/log"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    (root / "netlib").touch()
    private = {"DPKG_ROOT": root}

    def alternatives(*words):
        return run("update-alternatives", *words, env=private)

    alternatives("--install", link, name, "/netlib", 10)
    run(root / "DEBIAN/postinst", "configure", env=private)
    assert "Value: /netlib" in alternatives("--query", name)
    (ours,) = set(alternatives("--list", name).split()) - {"/netlib"}
    assert dynamic_entries(root / ours[1:], "SONAME") == ["libblas.so.3"]
    assert "not found" not in run("ldd", root / ours[1:])
    run(root / "DEBIAN/prerm", "remove", env=private)
    assert alternatives("--list", name) == "/netlib\n"


def test_the_core_is_small_and_needs_only_libc_and_libm(installed, tmp_path):
    stripped = tmp_path / "libfulmen.so"
    run("strip", "-o", stripped, libraries_in(installed) / "libfulmen.so")
    assert stripped.stat().st_size < 3_000_000
    # Before glibc 2.34, its threads and dlopen were in files of their own.
    glibc = r"lib(c|m|dl|pthread)\.so\.\d|ld-linux.*"
    needed = dynamic_entries(stripped, "NEEDED")
    assert needed and all(re.fullmatch(glibc, name) for name in needed), needed


@pytest.mark.parametrize("suffix", [".so", ".a"])
def test_only_the_headers_functions_are_exported(installed, suffix):
    headers = "".join(header.read_text() for header in (installed / "include/fulmen").iterdir())
    declared = set(re.findall(r"^FULMEN_API [^(;]*?(\w+)\(", headers, re.MULTILINE))
    core, blas, llm = (
        global_names(libraries_in(installed) / f"lib{name}{suffix}") for name in LIBRARIES
    )
    assert {name for name in core | llm if not name.startswith("fulmen_private_")} == declared
    assert all(name.startswith("fulmen_") for name in declared)
    standard = r"cblas_\w+|[a-z]\w+_|RowMajorStrg|CBLAS_CallFromC"
    assert blas and all(re.fullmatch(standard, name) for name in blas), blas
