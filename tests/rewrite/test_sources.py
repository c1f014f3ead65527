"""What the rewriter follows in a source, and how it turns down the rest."""

import subprocess

import numpy as np
import pytest
from rewriting import REWRITER, Case, ask, assert_same, build, layout, rewrite

KERNEL = "__kernel void k(__global int *a) {\n%s\n}"


def case_of(source, **more):
    return Case(source, (16,), [np.arange(64, dtype=np.int32)], **more)


def test_macros_includes_helpers_and_casts_are_followed():
    files = {"/none/cell.h": "#pragma once\n#define CELL(p, i) (*((p) + (i) * STRIDE))\n"}
    source = """#include "cell.h"
    #include <cell.h>
    #define JOIN(a, b) a##b
    #if defined(STRIDE) && STRIDE > 2 && !defined(NOT_SET)
    static inline void bump(__global int *p, int n) { for (; n > 0; n--) *p++ += __LINE__; }
    #endif
    __kernel void other(__global int *a) { goto end; end: a[0] = 1; }
    __kernel void k(__global int *a) {
        int i = get_global_id(0);
        ({ bump(&CELL(a, i), 2); });
        JOIN(vstore,
    #if STRIDE == 4
        2
    #else
        4
    #endif
        )((int2)(CELL(a, i)) + (int2)(1, 2), 1, a + 4 * i);
        ((__global uchar *)a)[16 * i + 1] = sizeof(int3);
    }"""
    case = case_of(source, options="-D STRIDE=4 -I /none", files=files)
    pasted = source.replace("#include <cell.h>", "").replace(
        '#include "cell.h"', files["/none/cell.h"].split("\n")[1]
    )
    reply = assert_same(
        case,
        {"layouts": [layout(0, "transposed", 4, 4)]},
        run_as=case_of(pasted, options="-DSTRIDE=4"),
    )
    assert reply["asked"] == ["NOT_SET"]


def test_a_header_is_followed_only_where_every_driver_would_find_it():
    def answer(options, files):
        source = '#include "k.h"\n' + KERNEL % "a[0] = K;"
        reply = ask(case_of(source, options=options, files=files).request([{}]))
        return reply.get("error") or reply["variants"][0]["code"]

    three, five = "#define K 3", "#define K 5"
    assert "a[0] = 3;" in answer("-I x -I y", {"x/k.h": three, "y/k.h": five})
    assert "a[0] = 3;" in answer("-I x", {"x/k.h": three, "./k.h": three})
    assert "may mean x/k.h or ./k.h" in answer("-I x", {"x/k.h": three, "./k.h": five})
    assert "may mean k.h or x/k.h" in answer("-I x", {"k.h": three, "x/k.h": five})
    inner = {"x/n.h": three, "y/n.h": five}
    assert "a[0] = 5;" in answer("-I x -I y", {"y/k.h": '#include "n.h"', **inner})
    assert "a[0] = 3;" in answer("-I x -I y", {"y/k.h": "#include <n.h>", **inner})


def test_a_driver_with_other_macros_does_not_build_it():
    reply = rewrite(case_of("#ifndef __OPENCL_VERSION__\n" + KERNEL % "a[0] = 1;" + "\n#endif"), {})
    with pytest.raises(Exception, match="rewritten for a compiler with other macros"):
        build(reply["common"] + reply["variants"][0]["code"], "")


DOUBLING = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
CALLS = "".join(f"int f{n + 1}(int x) {{ return f{n}(f{n}(x)); }}\n" for n in range(40))


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (KERNEL % "a[0] = ;", "the source does not parse at line 2: expected expression"),
        (KERNEL % "a[0] = mystery(1);", "the source does not parse at line 2"),
        (KERNEL % "again: goto again;", "the `goto` at line 2 cannot be followed"),
        (KERNEL % "/* open", "the comment at line 2 does not end"),
        ("", "the source has no kernel `k`"),
        ('#include "gone.h"', "`gone.h`, included at line 1, was not found"),
        ('#include "self.h"', "self.h is included more than 64 deep"),
        ("int f(int x) { return f(x); }\n" + KERNEL % "a[0] = f(1);", "calls itself at line 1"),
        (DOUBLING + KERNEL % "M40", "the macros at line 42 expand to too much text"),
        ("int f0(int x) { return x; }" + CALLS + KERNEL % "a[0] = f40(1);", "too much code"),
        (KERNEL % f"a[0] = {'(' * 5000}1{')' * 5000};", "does not parse"),
        (KERNEL % f"a[0] = {'a[1] + ' * 3000}1;", "very deep expression at line 2"),
        ("__kernel void k(int n) {}", "the launch gives `n` a value of another kind or size"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_source_that_cannot_be_followed_gets_its_reason(source, reason):
    case = case_of(source, files={"self.h": '#include "self.h"'})
    assert reason in ask(case.request([{}]))["error"]


def test_a_wrong_recipe_spoils_no_other():
    recipes = (
        {"constants": [0]},
        {"block": [1, 2]},
        {"layouts": [layout(0, "buffer")]},
        {"local": 3},
    )
    *wrong, right = rewrite(case_of(KERNEL % "a[0] = 1;"), *recipes, {})["variants"]
    assert all(variant["refused"] for variant in wrong) and right["code"]


def test_a_request_that_is_not_one_is_named():
    assert "source" in ask({})["error"]
    run = subprocess.run(REWRITER, input=b"{", capture_output=True, check=False)
    assert run.returncode == 2 and b"the request is not JSON" in run.stderr
