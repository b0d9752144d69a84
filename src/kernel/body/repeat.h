/* FOR_ROWS(count, make, x) is make(1, x) to make(count, x). */
#ifndef FM_KERNEL_BODY_REPEAT_H
#define FM_KERNEL_BODY_REPEAT_H

#define ROWS_TO_1(make, x) make(1, x)
#define ROWS_TO_2(make, x) ROWS_TO_1(make, x) make(2, x)
#define ROWS_TO_3(make, x) ROWS_TO_2(make, x) make(3, x)
#define ROWS_TO_4(make, x) ROWS_TO_3(make, x) make(4, x)
#define ROWS_TO_5(make, x) ROWS_TO_4(make, x) make(5, x)
#define ROWS_TO_6(make, x) ROWS_TO_5(make, x) make(6, x)
#define ROWS_TO_7(make, x) ROWS_TO_6(make, x) make(7, x)
#define ROWS_TO_8(make, x) ROWS_TO_7(make, x) make(8, x)
#define ROWS_TO_9(make, x) ROWS_TO_8(make, x) make(9, x)
#define ROWS_TO_10(make, x) ROWS_TO_9(make, x) make(10, x)
#define ROWS_TO_11(make, x) ROWS_TO_10(make, x) make(11, x)
#define ROWS_TO_12(make, x) ROWS_TO_11(make, x) make(12, x)
#define ROWS_TO_13(make, x) ROWS_TO_12(make, x) make(13, x)
#define ROWS_TO_14(make, x) ROWS_TO_13(make, x) make(14, x)
#define ROWS_TO_15(make, x) ROWS_TO_14(make, x) make(15, x)
#define ROWS_TO_16(make, x) ROWS_TO_15(make, x) make(16, x)
#define JOIN_NOW(x, y) x##_##y
#define JOIN(x, y) JOIN_NOW(x, y)
#define FOR_ROWS(count, make, x) JOIN(ROWS_TO, count)(make, x)

#endif
