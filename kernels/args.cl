#define REPORT_VALUE(type, number, value) *(GLOBAL type *)report->values[number] = value
#define REPORT_POINTER(number, pointer)                                                                                \
	report->addresses[number] = (uintptr_t)pointer;                                                                \
	if (pointer)                                                                                                   \
	report->words[number] = pointer[number]
#define REPORT_AND_WRITE(number, pointer)                                                                              \
	REPORT_POINTER(number, pointer);                                                                               \
	if (pointer)                                                                                                   \
	pointer[number] = ~pointer[number]

/* Small and large parameters alternate, so that each needs other padding. */
KERNEL args(COMMON_PARAMETERS, u32 report_offset, char v0, GLOBAL u32 *p0, float4 v1, short v2, GLOBAL u32 *p1,
	    uchar2 v3, int16 v4, GLOBAL u32 *p2, uint v5, __constant u32 *p3, ulong2 v6)
{
	if (launch.tiles == 0 || get_global_id(0) != launch.nonce % GROUP_SIZE)
		return;
	GLOBAL struct args_report *report = (GLOBAL struct args_report *)(data + report_offset);
	REPORT_VALUE(char, 0, v0);
	REPORT_VALUE(uint4, 1, as_uint4(v1));
	REPORT_VALUE(short, 2, v2);
	REPORT_VALUE(uchar2, 3, v3);
	REPORT_VALUE(int16, 4, v4);
	REPORT_VALUE(uint, 5, v5);
	REPORT_VALUE(ulong2, 6, v6);
	REPORT_AND_WRITE(0, p0);
	REPORT_AND_WRITE(1, p1);
	REPORT_AND_WRITE(2, p2);
	REPORT_POINTER(3, p3);
}
