AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) -I$(builddir) \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"' -DSYSCONFDIR='"$(sysconfdir)"' \
	$(OPENCL_CFLAGS) $(JANSSON_CFLAGS) $(SYSTEMD_CFLAGS) $(SQLITE_CFLAGS) $(MICROHTTPD_CFLAGS) $(CURL_CFLAGS) \
	$(INIH_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-unused-parameter $(WERROR)
ARFLAGS = cr

bin_PROGRAMS = svmsoak
sbin_PROGRAMS = svmsoakd
pkglibexec_PROGRAMS = svmsoak-worker
noinst_LIBRARIES = libcore.a libworker.a libsupervisor.a libdaemon.a

svmsoakd_SOURCES = src/daemon/main.c
svmsoak_worker_SOURCES = src/worker/main.c
libcore_a_SOURCES =
libworker_a_SOURCES =
libsupervisor_a_SOURCES =
libdaemon_a_SOURCES =
unit_tests =
integration_tests =
# OpenCL layers are shared objects, which Automake can make as programs.
shared_object_cflags = $(AM_CFLAGS) -fPIC -fvisibility=hidden

# Each folder lists its own sources and tests.
include src/base/sources.am
include src/config/sources.am
include src/model/sources.am
include src/protocol/sources.am
include src/health/sources.am
include src/sensors/sources.am
include src/opencl/sources.am
include src/harness/sources.am
include src/workloads/sources.am
include src/worker/sources.am
include src/store/sources.am
include src/supervisor/sources.am
include src/report/sources.am
include src/daemon/sources.am
include src/cli/sources.am
include src/faults/sources.am

# Files that need no rule of their own are found, not listed.
find_files = $(patsubst $(srcdir)/%,%,$(sort $(wildcard $(addprefix $(srcdir)/,$(1)))))
header_files = $(call find_files,src/*/*.h src/*/*/*.h)
kernel_files = $(call find_files,kernels/*.h kernels/*.cl)
web_files = $(call find_files,src/web/*.js src/web/*.html src/web/*.css src/web/*.svg)

# Only the worker links OpenCL: the other two must outlive any driver.
core_libs = libcore.a $(JANSSON_LIBS) $(SYSTEMD_LIBS)
worker_libs = libworker.a $(OPENCL_LIBS) -lm
supervisor_libs = libsupervisor.a $(SQLITE_LIBS) $(INIH_LIBS) -lm
daemon_libs = libdaemon.a $(MICROHTTPD_LIBS)
svmsoak_worker_LDADD = $(worker_libs) $(core_libs)
svmsoakd_LDADD = $(daemon_libs) $(supervisor_libs) $(core_libs)
svmsoak_LDADD = $(supervisor_libs) $(core_libs) $(CURL_LIBS)
svmsoak_worker_DEPENDENCIES = libworker.a libcore.a
svmsoakd_DEPENDENCIES = libdaemon.a libsupervisor.a libcore.a
svmsoak_DEPENDENCIES = libsupervisor.a libcore.a

# These are compiled into the programs, as lists of bytes.
embedded_files = $(kernel_files) src/daemon/openapi.json src/report/report.css src/cli/repro/support.c.in
byte_lists = $(embedded_files:=.inc)
BUILT_SOURCES = $(byte_lists) src/web/files.inc src/workloads/list.inc
list_bytes = od -An -v -td1 | $(SED) 's/[0-9][0-9]*/&,/g'
$(byte_lists): %.inc: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ($(list_bytes)) <$< >$@
src/workloads/list.inc: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && printf 'WORKLOAD(%s)\n' $(basename $(notdir $(workload_files))) >$@
src/web/files.inc: $(web_files) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
		echo 'static const struct web_file web_files[] = {'; \
		for file in $(web_files); do \
			echo "{ \"$${file##*/}\", (const char[]){"; \
			($(list_bytes)) <$(srcdir)/$$file; \
			echo "}, $$(wc -c <$(srcdir)/$$file) },"; \
		done; \
		echo '};'; } >$@

# The programs know where they are installed, so a new prefix must rebuild them.
src/supervisor/spawn.$(OBJEXT) src/daemon/configuration.$(OBJEXT) src/daemon/main.$(OBJEXT) src/cli/remote.$(OBJEXT): \
	Makefile

systemdunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d
nodist_systemdunit_DATA = systemd/svmsoak.service
dist_sysusers_DATA = systemd/svmsoak.conf
systemd/svmsoak.service: systemd/svmsoak.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) systemd && \
		$(SED) -e 's|@sbindir[@]|$(sbindir)|g' -e 's|@docdir[@]|$(docdir)|g' $(srcdir)/$@.in >$@

fleetdir = $(pkgdatadir)/fleet
dist_fleet_DATA = fleet/alerts.yml fleet/grafana.json

known_issuesdir = $(pkgdatadir)/known-issues
dist_known_issues_DATA = etc/known-issues/intel-cpu.txt etc/known-issues/pocl-7.1.txt

# An installed configuration is the administrator's: it is never overwritten, and removed only if unchanged.
installed_config = $(DESTDIR)$(sysconfdir)/svmsoak/svmsoak.conf
install-data-local:
	$(MKDIR_P) '$(installed_config).d'
	test -e '$(installed_config)' || $(INSTALL_DATA) $(srcdir)/etc/svmsoak.conf '$(installed_config)'
uninstall-local:
	if cmp -s $(srcdir)/etc/svmsoak.conf '$(installed_config)'; then rm '$(installed_config)'; fi

CLEANFILES = $(BUILT_SOURCES) systemd/svmsoak.service installed/README.md

# The installed pages share one folder.
nodist_doc_DATA = installed/README.md
installed/README.md: README.md
	$(AM_V_GEN)$(MKDIR_P) installed && $(SED) 's|](docs/|](|g' $(srcdir)/README.md >$@
dist_doc_DATA = LICENSE docs/api.md docs/architecture.md docs/checks.md docs/configuration.md docs/drivers.md \
	docs/operations.md docs/performance.md docs/testing.md docs/workloads.md \
	docs/adding-a-workload.md docs/diagnosis.md \
	docs/dashboard.png docs/fleets.md docs/known-issues.md docs/reports.md docs/sensors.md

EXTRA_DIST = $(header_files) $(embedded_files) $(web_files) bootstrap etc/svmsoak.conf systemd/svmsoak.service.in

include tests/tests.am
include bench/bench.am
include packaging.am
