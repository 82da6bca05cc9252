/* A program that loads the driver itself, late or never. The tests run in order. */
#include "device_pointers/fixture.h"
#include "support/peer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define DRIVER "libcuda.so.1"

/* Long enough that the check is never skipped, and all in one element. */
static stow_status fill_long_view(void *data) {
    stow_view view = view_of(data, 8192);
    view.strides[0] = 0;
    return stow_view_fill(&view, STOW_I64, &(int64_t){0});
}

TEST(checking_loads_nothing_and_leaves_errors_alone) {
    assert_null(dlopen("libstowage-has-no-such-library.so", RTLD_LAZY));
    errno = EDOM;
    assert_ok(fill_long_view(&(int64_t){0}));
    assert_int_equal(errno, EDOM);
    assert_non_null(dlerror());
    assert_null(dlopen(DRIVER, RTLD_LAZY | RTLD_NOLOAD));
}

static void *keep_checking(void *is_over) {
    /* The view is checked before the NULL is, so nearly all the time goes on checking. */
    stow_view view = view_of(is_over, MIB);
    while (!*(atomic_bool *)is_over)
        if (stow_view_fill(&view, STOW_I64, NULL) == STOW_OK) break;
    return NULL;
}

TEST(a_child_can_check_whatever_other_threads_were_doing) {
    atomic_bool is_over = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_checking, &is_over), 0);
    int status = 0;
    for (int i = 0; i < 200 && status == 0; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(20);
            _exit(fill_long_view(&(int64_t){0}) != STOW_OK);
        }
        if (child < 0 || waitpid(child, &status, 0) != child) status = -1;
    }
    is_over = true;
    pthread_join(thread, NULL);
    assert_int_equal(status, 0);
}

#define FIND(driver, function) find(driver, #function, &(function))

static void find(void *driver, const char *name, void *function) {
    void *address = dlsym(driver, name);
    assert_non_null(address);
    memcpy(function, &address, sizeof address);
}

TEST(a_driver_that_is_loaded_later_is_noticed) {
    int (*cuInit)(unsigned), (*cuDevicePrimaryCtxRetain)(void **, int);
    int (*cuCtxPushCurrent_v2)(void *), (*cuCtxPopCurrent_v2)(void **);
    int (*cuMemAlloc_v2)(void **, size_t), (*cuMemFree_v2)(void *);
    void *driver = dlopen(DRIVER, RTLD_NOW), *context = NULL, *far = NULL;
    assert_non_null(driver);
    FIND(driver, cuInit);
    FIND(driver, cuDevicePrimaryCtxRetain);
    FIND(driver, cuCtxPushCurrent_v2);
    FIND(driver, cuCtxPopCurrent_v2);
    FIND(driver, cuMemAlloc_v2);
    FIND(driver, cuMemFree_v2);
    assert_ok(fill_long_view(&(int64_t){0}));
    assert_int_not_equal(cuDevicePrimaryCtxRetain(&context, 1), 0); /* it is not initialised yet */
    assert_false(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 1) ||
                 cuCtxPushCurrent_v2(context) || cuMemAlloc_v2(&far, 8));
    stow_view element = view_of(far, 1);
    assert_refused(stow_view_copy(&element, &element), STOW_ERR_ARGUMENT, "CUDA device 1");
    assert_turned_away(fill_long_view(far), "data");
    assert_false(cuMemFree_v2(far) || cuCtxPopCurrent_v2(&context));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checking_loads_nothing_and_leaves_errors_alone),
        cmocka_unit_test(a_child_can_check_whatever_other_threads_were_doing),
        cmocka_unit_test(a_driver_that_is_loaded_later_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
