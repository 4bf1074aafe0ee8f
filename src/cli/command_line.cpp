#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include "base/text.hpp"
#include "cli/output.hpp"

namespace cuwhy {
namespace {

using Arguments = std::vector<std::string>;

constexpr const char* usage = R"(cuwhy tells you why a CUDA program fails, and how to fix it.

Usage:
  cuwhy [run] [OPTIONS] [--] PROGRAM ARGS...   why does this program fail or hang?
  cuwhy doctor                                 can this machine run CUDA?
  cuwhy check PATH... [--gpu G] [--driver V]   will this binary, wheel or folder run?
  cuwhy explain [FILE...]                      what does this log or saved report mean?
  cuwhy attach PID                             why is this process stuck?
  cuwhy compare REPORT...                      what differs between these runs or machines?
  cuwhy causes [ID]                            list the causes, or explain one
  cuwhy --version

`cuwhy VERB --help` lists a verb's options.
)";

// Gives an exit status if the verb should not go on.
std::optional<int> parse(CLI::App& app, const Arguments& arguments, int status_if_wrong = exit_bad_input) {
  try {
    app.parse(Arguments(arguments.rbegin(), arguments.rend()));
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    print(Stream::Output, app.help());
    return exit_no_error;
  } catch (const CLI::ParseError& error) {
    return print_message(std::string(error.what()) + "; see `" + app.get_name() + " --help`", status_if_wrong);
  }
}

// As a positional option, a path in square brackets would be split like a list.
std::optional<int> parse_with_paths(CLI::App& app, const Arguments& arguments, Arguments& paths) {
  const auto separator = std::ranges::find(arguments, "--");
  if (const std::optional<int> status = parse(app, {arguments.begin(), separator})) return status;
  paths = app.remaining();
  for (const std::string& path : paths) {
    if (path.starts_with('-') && path != "-")
      return print_message("unknown option " + path + "; see `" + app.get_name() + " --help`", exit_bad_input);
  }
  if (separator != arguments.end()) paths.insert(paths.end(), separator + 1, arguments.end());
  return std::nullopt;
}

void add_format_flags(CLI::App& app, Format& format, bool can_be_page = true) {
  CLI::Option* json = app.add_flag_callback(
      "--json", [&format] { format = Format::Json; }, "Print JSON");
  CLI::Option* markdown =
      app.add_flag_callback(
             "--markdown", [&format] { format = Format::Markdown; }, "Print Markdown, with private names masked")
          ->excludes(json);
  if (can_be_page)
    app.add_flag_callback(
           "--html", [&format] { format = Format::Html; }, "Print a page that needs no network")
        ->excludes(json, markdown);
}

int parse_run(const Arguments& arguments) {
  RunOptions options;
  CLI::App app("Runs PROGRAM, and says why CUDA failed in it. Options end at PROGRAM.", "cuwhy run");
  app.add_option("--report", options.report, "Save the report as JSON, or by the ending of FILE as .md or .html")
      ->type_name("FILE");
  app.add_option("--report-dir", options.report_folder, "Save it in DIR, under a name of its own")->type_name("DIR");
  app.add_flag("-q,--quiet", options.quiet, "Print nothing for a healthy job");
  app.add_flag("--memory", options.recording.reviews_memory,
               "Print the peak of GPU memory and its holders, and warn of steady growth");
  const auto add_seconds = [&app](const char* name, double& seconds, double least, const char* help) {
    return app.add_option(name, seconds, help)->type_name("SECONDS")->check(CLI::Range(least, 1e9).description(""));
  };
  add_seconds("--timeout", options.timeout, 0.01, "Then say why it is stuck, kill all its processes, and exit 124");
  add_seconds("--hang-after", options.hang_after, 0.01, "Explain a wait in CUDA that lasts this long (10)");
  CLI::Option* repeat =
      app.add_option("--repeat", options.repeat, "Run it N times, and compare the good and the bad runs");
  repeat->type_name("N")->check(CLI::Range(1, 1000000).description(""));
  add_seconds("--pause", options.pause, 0, "Wait between repeats")->needs(repeat);
  app.add_flag("--until-started", options.until_started, "End each run as a pass once it has a GPU context");
  app.add_flag("--prove", options.prove,
               "After a failure, run it again to test each fix; this repeats its side effects");
  app.add_option("--trace", options.trace, "Save the first and the last driver calls as a timeline for Perfetto")
      ->type_name("FILE");
  app.add_option("--graphs", options.recording.graph_folder, "Save every CUDA graph in DIR, as JSON, DOT and SVG")
      ->type_name("DIR");
  app.footer("Example: cuwhy --report why.json python train.py --epochs 3");

  // The program's arguments never reach the parser, which would take some of them for its own.
  auto program = arguments.begin();
  while (program != arguments.end() && program->starts_with('-') && *program != "--") {
    const CLI::Option* option = app.get_option_no_throw(*program++);
    if (option != nullptr && option->get_items_expected_min() > 0 && program != arguments.end()) ++program;
  }
  if (const std::optional<int> status = parse(app, {arguments.begin(), program}, exit_cannot_run)) return *status;
  if (program != arguments.end() && *program == "--") ++program;
  options.command.assign(program, arguments.end());
  if (options.command.empty())
    return print_message("name the program to run, as in `cuwhy ./program`", exit_cannot_run);
  return run_verb(options);
}

int parse_doctor(const Arguments& arguments) {
  DoctorOptions options;
  CLI::App app("Starts the driver and runs a tiny kernel on each visible GPU.", "cuwhy doctor");
  add_format_flags(app, options.format);
  app.add_option("--report-dir", options.report_folder, "Also save a JSON report in DIR")->type_name("DIR");
  app.add_option("--timeout", options.timeout_seconds, "How long the driver may take (30)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.1, 86400.0).description(""));
  const std::optional<int> status = parse(app, arguments);
  return status ? *status : doctor_verb(options);
}

int parse_check(const Arguments& arguments) {
  CheckOptions options;
  CLI::App app("Says whether files will run on a GPU and driver: by default, this machine's. Nothing is executed.",
               "cuwhy check");
  add_format_flags(app, options.format);
  app.add_option("--gpu", options.gpus, "sm_86, 8.6 or \"RTX 3090\"; may be repeated")
      ->type_name("G")
      ->allow_extra_args(false);
  app.add_option("--driver", options.driver, "550.54.14, 551.61, or the CUDA version that it supports")->type_name("V");
  app.add_option("--require", options.require, "Make jit, partial and unknown errors")
      ->type_name("")
      ->check(CLI::IsMember({"native"}));
  app.allow_extras()->footer(
      "PATH...: programs, libraries, objects, archives, fatbins, cubins, PTX, wheels, zips and folders");
  if (const std::optional<int> status = parse_with_paths(app, arguments, options.paths)) return *status;
  return options.paths.empty() ? print_message("name a file or folder, as in `cuwhy check ./program`", exit_bad_input)
                               : check_verb(options);
}

int parse_explain(const Arguments& arguments) {
  ExplainOptions options;
  CLI::App app("Names the cause in a log, a forum post or a saved report. Without FILE it reads standard input.",
               "cuwhy explain");
  add_format_flags(app, options.format);
  app.allow_extras()->footer("FILE...: text in UTF-8 or UTF-16, plain or gzipped; several are read as one story");
  const std::optional<int> status = parse_with_paths(app, arguments, options.files);
  return status ? *status : explain_verb(options);
}

int parse_attach(const Arguments& arguments) {
  AttachOptions options;
  CLI::App app("Says why a running process is stuck, and leaves it running.", "cuwhy attach");
  add_format_flags(app, options.format);
  app.add_option("PID", options.pid, "The process")->required()->check(CLI::Range(1, 1 << 30).description(""));
  const std::optional<int> status = parse(app, arguments);
  return status ? *status : attach_verb(options);
}

int parse_compare(const Arguments& arguments) {
  CompareOptions options;
  CLI::App app("Says what tells the failing reports from the good ones, or which one is odd.", "cuwhy compare");
  add_format_flags(app, options.format);
  app.allow_extras()->footer("REPORT...: saved JSON reports, or folders of them");
  const std::optional<int> status = parse_with_paths(app, arguments, options.paths);
  return status ? *status : compare_verb(options);
}

int parse_causes(const Arguments& arguments) {
  CausesOptions options;
  CLI::App app("Lists the causes that cuwhy knows, or explains one.", "cuwhy causes");
  add_format_flags(app, options.format, false);
  app.add_option("ID", options.id, "A cause, such as no-gpu");
  const std::optional<int> status = parse(app, arguments);
  return status ? *status : causes_verb(options);
}

int dispatch(const Arguments& arguments) {
  if (arguments.empty()) {
    print(Stream::Errors, usage);
    return exit_bad_input;
  }
  const std::string_view verb = arguments.front();
  const Arguments rest(arguments.begin() + 1, arguments.end());
  if (one_of<std::string_view>(verb, {"--help", "-h", "--version"})) {
    print(Stream::Output, verb == "--version" ? "cuwhy " CUWHY_VERSION "\n" : usage);
    return exit_no_error;
  }
  if (verb == "__probe") probe_verb(rest);
  if (verb == "doctor") return parse_doctor(rest);
  if (verb == "check") return parse_check(rest);
  if (verb == "explain") return parse_explain(rest);
  if (verb == "causes") return parse_causes(rest);
  if (verb == "attach") return parse_attach(rest);
  if (verb == "compare") return parse_compare(rest);
  return parse_run(verb == "run" ? rest : arguments);
}

}  // namespace

int run_command_line(const Arguments& arguments) {
  try {
    return dispatch(arguments);
  } catch (const std::exception& error) {
    return print_message(std::string("internal error: ") + error.what(), exit_cannot_run);
  }
}

}  // namespace cuwhy
