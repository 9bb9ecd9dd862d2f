AC_INIT([svmsoak], [0.3.0])
AC_CONFIG_SRCDIR([src/worker/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_SED
AM_PROG_AR
AC_PROG_RANLIB

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config's macros are missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install the package pkg-config])])

dnl NEED(PREFIX, MODULE, DEBIAN-PACKAGE): all that is missing is named at once, below.
missing_packages=
AC_DEFUN([NEED], [PKG_CHECK_MODULES([$1], [$2], [], [missing_packages="$missing_packages $3"])])
NEED([OPENCL], [OpenCL], [ocl-icd-opencl-dev])
NEED([JANSSON], [jansson >= 2.13], [libjansson-dev])
NEED([SYSTEMD], [libsystemd >= 244], [libsystemd-dev])
NEED([SQLITE], [sqlite3], [libsqlite3-dev])
NEED([MICROHTTPD], [libmicrohttpd >= 0.9.71], [libmicrohttpd-dev])
NEED([CURL], [libcurl], [libcurl4-openssl-dev])
NEED([INIH], [inih], [libinih-dev])

saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $OPENCL_CFLAGS -DCL_TARGET_OPENCL_VERSION=300"
AC_CHECK_TYPE([cl_device_pci_bus_info_khr], [], [missing_packages="$missing_packages opencl-c-headers"],
	[[#include <CL/cl_ext.h>]])
CPPFLAGS=$saved_CPPFLAGS

AS_IF([test -n "$missing_packages"],
	[AC_MSG_ERROR([libraries are missing or too old. On Debian or Ubuntu, install:$missing_packages])])

saved_LIBS=$LIBS
LIBS="$LIBS $INIH_LIBS"
AC_MSG_CHECKING([whether inih can be set up at run time])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[extern _Bool ini_allow_multiline;]], [[return ini_allow_multiline;]])],
	[AC_MSG_RESULT([yes])],
	[AC_MSG_RESULT([no])
	 AC_MSG_ERROR([this inih lacks the run-time settings of Debian's build: install the package libinih-dev])])
LIBS=$saved_LIBS

AC_SEARCH_LIBS([dlopen], [dl])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN(['make check' needs cmocka: install the package libcmocka-dev])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
