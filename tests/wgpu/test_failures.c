/* The real wgpu-native over a Vulkan that fails on request, and that counts its calls. */
#include "gpu/gpu.h"
#include "wgpu/faulty_vulkan.h"
#include "wgpu/needs.h"

static void start_closed(void) {
    need_wgpu();
    fail_vulkan(NULL, 0);
    fm_gpu_release();
}

/* The call fails with C untouched, and works once the driver does. */
static void check_failure(recipe r, const char *function, int result, fulmen_status status,
                          const char *reason) {
    r.beta = 1;
    product p = product_create(r);
    product_reset(&p);
    fail_vulkan(function, result);
    assert_int_equal(fulmen_matmul(1, &p.a.view, &p.b.view, 1, &p.c.view, &r.options), status);
    fail_vulkan(NULL, 0);
    if (!strcasestr(fulmen_last_error(), reason)) fail_msg("%s", fulmen_last_error());
    assert_true(matrix_same_bits(&p.c.view, &p.old_c.view));
    assert_true(product_passes(&p));
    product_free(&p);
}

static void a_device_that_does_not_open_is_a_status(void **state) {
    (void)state;
    start_closed();
    check_failure(wgpu_recipe(5, 6, 7), "vkCreateDevice", VK_ERROR_OUT_OF_DEVICE_MEMORY,
                  FULMEN_DEVICE_ERROR, "could not open the device");
}

static void a_lost_device_is_a_status_and_is_opened_again(void **state) {
    (void)state;
    start_closed();
    assert_true(recipe_passes(wgpu_recipe(5, 6, 7)));
    int devices = vulkan_calls("vkCreateDevice");
    check_failure(wgpu_recipe(5, 60, 70), "vkCreateBuffer", VK_ERROR_DEVICE_LOST,
                  FULMEN_DEVICE_ERROR, "lost");
    /* This time the buffers are there already, and the loss shows in the first copy. */
    check_failure(wgpu_recipe(5, 60, 70), "vkCreateBuffer", VK_ERROR_DEVICE_LOST,
                  FULMEN_DEVICE_ERROR, "could not copy to the device");
    assert_int_equal(vulkan_calls("vkCreateDevice"), devices + 2);
}

static void a_shader_that_the_driver_refuses_is_a_status(void **state) {
    (void)state;
    start_closed();
    check_failure(wgpu_recipe(5, 6, 7), "vkCreateComputePipelines", VK_ERROR_OUT_OF_DEVICE_MEMORY,
                  FULMEN_DEVICE_ERROR, "could not compile");
}

static void exhausted_memory_is_a_status_and_keeps_the_device(void **state) {
    (void)state;
    start_closed();
    assert_true(recipe_passes(wgpu_recipe(5, 6, 7)));
    int devices = vulkan_calls("vkCreateDevice");
    check_failure(wgpu_recipe(5, 60, 70), "vkCreateBuffer", VK_ERROR_OUT_OF_DEVICE_MEMORY,
                  FULMEN_OUT_OF_MEMORY, "no memory");

    const fm_gpu_backend *wgpu = NULL;
    fm_gpu_buffer *buffer = NULL;
    assert_int_equal(fm_gpu_enter(FULMEN_BACKEND_WGPU, &wgpu), FULMEN_OK);
    fail_vulkan("vkAllocateMemory", VK_ERROR_OUT_OF_DEVICE_MEMORY);
    fulmen_status status = fm_gpu_leave(FULMEN_BACKEND_WGPU, wgpu->allocate(128 << 20, &buffer));
    assert_int_equal(status, FULMEN_OUT_OF_MEMORY);
    assert_int_equal(vulkan_calls("vkCreateDevice"), devices);
}

/* wgpu-native would abort if these commands were submitted. */
static void invalid_commands_are_not_submitted(void **state) {
    (void)state;
    start_closed();
    const fm_gpu_backend *wgpu = NULL;
    fm_gpu_buffer *buffer = NULL;
    char too_much[32];
    assert_int_equal(fm_gpu_enter(FULMEN_BACKEND_WGPU, &wgpu), FULMEN_OK);
    assert_int_equal(wgpu->allocate(16, &buffer), FULMEN_OK);
    fulmen_status status =
        wgpu->download(too_much, buffer, sizeof too_much, &(fm_team){.threads = 1});
    wgpu->free(buffer);
    assert_int_equal(fm_gpu_leave(FULMEN_BACKEND_WGPU, status), FULMEN_DEVICE_ERROR);
    assert_true(recipe_passes(wgpu_recipe(5, 6, 7)));
}

static void one_pipeline_serves_every_shape(void **state) {
    (void)state;
    start_closed();
    int before = vulkan_calls("vkCreateComputePipelines");
    for (int64_t size = 2; size < 10; size++)
        assert_true(recipe_passes(wgpu_recipe(size, 10 * size, 7 * size)));
    assert_int_equal(vulkan_calls("vkCreateComputePipelines"), before + 1);
}

static int submissions_for(const product *p) {
    int before = vulkan_calls("vkQueueSubmit");
    assert_true(product_passes(p));
    return vulkan_calls("vkQueueSubmit") - before;
}

static void resident_weights_are_sent_once_and_outlive_a_loss(void **state) {
    (void)state;
    start_closed();
    product p = product_create(wgpu_recipe(3, 50, 40));
    int with_upload = submissions_for(&p);
    fulmen_packed *weights = NULL;
    assert_int_equal(fulmen_pack(&p.b.view, &p.recipe.options, &weights), FULMEN_OK);
    p.recipe.options.packed_b = weights;
    assert_int_equal(submissions_for(&p), with_upload - 1);

    check_failure(wgpu_recipe(5, 6, 7), "vkCreateBuffer", VK_ERROR_DEVICE_LOST, FULMEN_DEVICE_ERROR,
                  "wgpu");
    assert_int_equal(submissions_for(&p), with_upload);
    assert_int_equal(submissions_for(&p), with_upload - 1);
    fulmen_packed_free(weights);
    product_free(&p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_that_does_not_open_is_a_status),
        cmocka_unit_test(a_lost_device_is_a_status_and_is_opened_again),
        cmocka_unit_test(a_shader_that_the_driver_refuses_is_a_status),
        cmocka_unit_test(exhausted_memory_is_a_status_and_keeps_the_device),
        cmocka_unit_test(invalid_commands_are_not_submitted),
        cmocka_unit_test(one_pipeline_serves_every_shape),
        cmocka_unit_test(resident_weights_are_sent_once_and_outlive_a_loss)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
