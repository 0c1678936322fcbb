#include "cli/verify_report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { NAME_WIDTH = 24, PAGE_WIDTH = 100 };

static void print_mesh(const tsr_mesh_settings *mesh)
{
    (void)printf("%d x %d x %d, order %d", mesh->size[0], mesh->size[1], mesh->size[2],
                 mesh->order);
}

static void print_choices(const verify_report *report)
{
    const tsr_subject *subject = &report->audit.probe.subject;
    const tsr_settings *settings = &subject->model.settings;
    const tsr_device_info *device = &subject->device;
    if (!device->name[0]) return;
    (void)printf("Device  %s: %s", tsr_backend_name(device->backend), device->name);
    if (!device->runs_blocks)
        (void)printf(", %d thread%s", device->workers, device->workers == 1 ? "" : "s");
    if (tsr_is_prolate(&settings->potential)) {
        (void)printf("\nPME     tuned to ");
        print_mesh(&settings->mesh);
        (void)printf(", from the input's ");
        print_mesh(&report->model.settings.mesh);
    } else if (settings->potential.coulomb == TSR_COULOMB_EWALD) {
        (void)printf("\nPME     the input's ");
        print_mesh(&settings->mesh);
    }
    const tsr_list_plan *lists = &subject->lists;
    if (lists->search_interval > 1)
        (void)printf(
            "\nLists   a search every %d steps to %.3f nm, pruned every %d steps to %.3f nm",
            lists->search_interval, lists->outer_radius, lists->prune_interval,
            lists->inner_radius);
    (void)putchar('\n');
}

static void print_heading(const verify_report *report, tsr_topic topic)
{
    static const char *const columns[TSR_TOPIC_COUNT][2] = {
        [TSR_ON_FORCES] = {"size", "error"},
        [TSR_ON_ENERGIES] = {"tessera", "error"},
        [TSR_ON_RUN] = {"", "measured"},
        [TSR_ON_GROMACS] = {"GROMACS", "difference"}};
    const tsr_audit *audit = &report->audit;
    const char *version = report->gromacs.version;
    if (topic == TSR_ON_FORCES)
        (void)printf(
            "\nForces at the start, in kJ/mol/nm, against double precision and converged Ewald\n");
    else if (topic == TSR_ON_ENERGIES)
        (void)printf("\nEnergies at the start, in kJ/mol, against the same\n");
    else if (topic == TSR_ON_GROMACS)
        (void)printf("\nEnergies at the start, in kJ/mol, against GROMACS%s%s\n",
                     version[0] ? " " : "", version);
    else if (!tsr_is_dynamics(report->model.settings.method))
        (void)printf("\nA short run\n");
    else
        (void)printf("\nA run of %" PRId64 " steps (%g ps), in kJ/mol/ps an atom\n", audit->steps,
                     (double)audit->steps * report->model.settings.dt);
    for (int n = 0; n < audit->findings.count; n++) {
        if (audit->findings.of[n].topic != topic || !audit->findings.of[n].measured.basis) continue;
        (void)printf("  %-*s%14s%11s%9s  %-6s  %s\n", NAME_WIDTH, "", columns[topic][0],
                     columns[topic][1], "limit", "", "set by");
        return;
    }
}

/* Breaks it at blanks, and indents all lines but the first, which starts at that column. */
static void print_wrapped(const char *text, int column)
{
    while ((int)strlen(text) > PAGE_WIDTH - column) {
        const char *blank = memrchr(text, ' ', (size_t)(PAGE_WIDTH - column) + 1);
        if (!blank) blank = strchr(text, ' ');
        if (!blank) break;
        (void)printf("%.*s\n%*s", (int)(blank - text), text, column, "");
        text = blank + 1;
    }
    (void)puts(text);
}

static void print_measurement(const tsr_finding *finding)
{
    static const char *const marks[] = {
        [TSR_PASSED] = "ok", [TSR_FAILED] = "FAILED", [TSR_NOT_CHECKED] = "-"};
    const tsr_measurement *m = &finding->measured;
    char numbers[64];
    if (finding->topic == TSR_ON_RUN)
        (void)snprintf(numbers, sizeof numbers, "%.1e +- %.1e", m->error, m->spread);
    else
        (void)snprintf(numbers, sizeof numbers,
                       fabs(m->quantity) < 1e9 ? "%.2f %10.1e" : "%.6e %10.1e", m->quantity,
                       m->error);
    (void)printf("%25s%9.1e  %-6s  %s\n", numbers, m->limit, marks[finding->outcome], m->basis);
}

static void print_finding(const tsr_finding *finding)
{
    const bool is_measured = finding->measured.basis;
    (void)printf("  %-*s", NAME_WIDTH, finding->name);
    if (is_measured) print_measurement(finding);
    if (!finding->remark[0]) return;
    if (is_measured) (void)printf("  %*s", NAME_WIDTH, "");
    const char *label = finding->outcome == TSR_NOT_CHECKED ? "not checked: "
                        : is_measured                       ? ""
                                                            : "FAILED: ";
    (void)fputs(label, stdout);
    print_wrapped(finding->remark, 2 + NAME_WIDTH + (int)strlen(label));
}

static void print_speeds(const verify_report *report)
{
    if (report->speed == 0) return;
    (void)printf(
        "\nSpeed   tessera %.4g ns/day, GROMACS %.4g ns/day (on %s), in the second half of "
        "%" PRId64 " steps\n",
        report->speed, report->gromacs.speed, report->gromacs.used_gpu ? "a GPU" : "the CPU",
        report->timed_steps);
}

static void print_verdict(const tsr_findings *findings)
{
    const int passed = tsr_count_outcomes(findings, TSR_PASSED);
    const int failed = tsr_count_outcomes(findings, TSR_FAILED);
    (void)printf("\nVerdict: %s (%d passed, %d failed, %d not checked)\n",
                 failed > 0   ? "FAIL"
                 : passed > 0 ? "PASS"
                              : "NONE",
                 passed, failed, tsr_count_outcomes(findings, TSR_NOT_CHECKED));
}

void print_verify_title(const verify_report *report)
{
    (void)printf("tessera " TSR_VERSION " verify\nInput   %s: %d atoms\n", report->path,
                 report->model.topology.atom_count);
    (void)fflush(stdout);
}

void print_verify_report(const verify_report *report)
{
    const tsr_findings *findings = &report->audit.findings;
    print_choices(report);
    for (int n = 0; n < findings->count; n++) {
        if (n == 0 || findings->of[n].topic != findings->of[n - 1].topic)
            print_heading(report, findings->of[n].topic);
        print_finding(&findings->of[n]);
    }
    print_speeds(report);
    print_verdict(findings);
}
