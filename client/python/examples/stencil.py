import layouttune as lt
import numpy as np
import pyopencl as cl

SOURCE = """LT_KERNEL(smooth, LT_IN(src), LT_OUT(dst)) {
    lt_write(dst, 0, (lt_read_near(src, 0, -1, 0) + lt_read_near(src, 0, 1, 0) +
                      lt_read_near(src, 0, 0, -1) + lt_read_near(src, 0, 0, 1)) / 4);
}"""

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
field = np.random.default_rng(0).random((1080, 1920), np.float32)
answer = lt.submit(queue, lt.Problem("smooth", field.shape, field.dtype, source=SOURCE))
src, dst = answer.array("src").upload(field), answer.array("dst")
answer.build()(src, dst)
print(answer, dst.download().mean())
