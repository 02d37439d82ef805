/* Every function of the region library, used and misused. */
#include <pthread.h>
#include <rocprofiler-systems/causal.h>
#include <string.h>

#include "support.h"

#define USER(name) rocprofsys_user_##name
#define CODE(name) ROCPROFSYS_USER_##name

static const USER(callbacks_t) none = ROCPROFSYS_USER_CALLBACKS_INIT;
static char calls[16];

static int note(char call) {
    calls[strlen(calls)] = call;
    return 0;
}

#define CALLBACK(letter, condition, ...) \
    static int letter(__VA_ARGS__) { return (condition) ? note(*#letter) : -1; }
#define SWITCH(letter) CALLBACK(letter, 1, void)
#define NAMED(letter) CALLBACK(letter, name != NULL, const char* name)
#define ANNOTATED(letter) \
    CALLBACK(letter, name && count == 1 && *(int*)list->value == 7, const char* name, rocprofsys_annotation_t* list, size_t count)
SWITCH(a) SWITCH(b) SWITCH(c) SWITCH(d) NAMED(e) NAMED(f) NAMED(g) ANNOTATED(h) ANNOTATED(i) ANNOTATED(j)

/* Calls all ten, and returns how many had no binding. */
static int call_all(void) {
    int seven = 7, unbound = 0;
    rocprofsys_annotation_t list = {"count", ROCPROFSYS_INT32, &seven};
    memset(calls, 0, sizeof calls);
#define COUNT(call) unbound += USER(call) == CODE(ERROR_NO_BINDING)
    COUNT(start_trace()), COUNT(stop_trace()), COUNT(start_thread_trace()), COUNT(stop_thread_trace());
    COUNT(push_region("")), COUNT(pop_region("")), COUNT(progress(""));
    COUNT(push_annotated_region("", &list, 1)), COUNT(pop_annotated_region("", &list, 1));
    COUNT(annotated_progress("", &list, 1));
    return unbound;
}

static int rebind(const char* name) {
    USER(callbacks_t) table = {.progress = rebind};
    return (void)name, USER(configure)(CODE(REPLACE_CONFIG), table, NULL);
}

static void* call_often(void* unused) {
    for (int n = 0; n < 1000; n++) CHECK(USER(progress)("step") == CODE(SUCCESS));
    return unused;
}

int main(void) {
    USER(callbacks_t) all = {a, b, c, d, e, f, g, h, i, j}, former, some = {.stop_trace = a, .progress = g};
    CHECK(call_all() == 10);
    CHECK(USER(configure)(CODE(REPLACE_CONFIG), all, &former) == CODE(SUCCESS) && !memcmp(&former, &none, sizeof none));
    CHECK(call_all() == 0 && !strcmp(calls, "abcdefghij"));
    ROCPROFSYS_CAUSAL_BEGIN("scope") ROCPROFSYS_CAUSAL_PROGRESS ROCPROFSYS_CAUSAL_END("scope")
    CHECK(!strcmp(calls + 10, "egf"));
    CHECK(USER(push_region)(NULL) == CODE(ERROR_INTERNAL));

    CHECK(USER(configure)(CODE(CONFIGURE_MODE_LAST), none, &former) == CODE(ERROR_INVALID_CATEGORY));
    CHECK(!memcmp(&former, &all, sizeof all));
    CHECK(USER(configure)(CODE(UNION_CONFIG), some, NULL) == CODE(SUCCESS));
    CHECK(call_all() == 0 && !strcmp(calls, "aacdefghij"));
    CHECK(USER(configure)(CODE(INTERSECT_CONFIG), all, NULL) == CODE(SUCCESS));
    CHECK(call_all() == 1 && !strcmp(calls, "acdefghij"));
    CHECK(USER(get_callbacks)(&former) == CODE(SUCCESS) && former.progress == g && !former.stop_trace);
    CHECK(USER(get_callbacks)(NULL) == CODE(ERROR_BAD_VALUE));

    CHECK(!strcmp(USER(error_string)(CODE(SUCCESS)), "Success") && !strcmp(USER(error_string)(-1), "No error"));
    CHECK(!strcmp(USER(error_string)(CODE(ERROR_NO_BINDING)), "Function pointer not assigned"));

    pthread_t threads[4];
    CHECK(rebind(NULL) == CODE(SUCCESS));
    for (int n = 0; n < 4; n++) CHECK(pthread_create(&threads[n], NULL, call_often, NULL) == 0);
    for (int n = 0; n < 4; n++) CHECK(pthread_join(threads[n], NULL) == 0);
}
