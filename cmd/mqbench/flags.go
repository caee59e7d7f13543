package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mqbench/internal/runner"
	"mqbench/workloads"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(c.allowed, text) {
		return fmt.Errorf("want one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = text
	return nil
}

func addChoice(cmd *cobra.Command, value *string, name, usage string, allowed ...string) {
	cmd.Flags().Var(choice{value, allowed}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// sessionFlags are the flags of every command that starts brokers.
type sessionFlags struct {
	selection       runner.Selection
	allowPrivileged bool
	out, metrics    string
}

func (f *sessionFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.selection.Backends, "backend", "b", nil,
		"`NAME[=URL]` of a backend; repeatable, and bare names may be comma-separated (default: all that can run here)")
	addChoice(cmd, &f.selection.Launcher, "launcher", "where brokers run (default: containers if an engine answers)",
		runner.Auto, runner.Container, runner.Local)
	flags.StringArrayVar(&f.selection.Options, "set", nil, "a backend option, as `[BACKEND.]KEY=VALUE`; repeatable")
	flags.BoolVar(&f.allowPrivileged, "allow-privileged", false, "let power-cut and disk-full use a privileged container, without root")
	flags.StringVar(&f.out, "out", "", "the `DIR` for results.json and report.html (default: a new one in mqbench-runs)")
	flags.StringVar(&f.metrics, "metrics", "", "serve Prometheus metrics at `[HOST:]PORT`, on loopback unless a host is given")
}

// workloadFlags maps each flag that overrides a workload to its key in a suite file.
var workloadFlags = []struct{ name, key, usage string }{
	{"rate", "rate", "messages a second, or max, or search: `N|max|search`"},
	{"size", "size", "the `SIZE` of a message, such as 1KiB"},
	{"producers", "producers", "`N` producers for each queue"},
	{"consumers", "consumers", "`N` competing consumers for each subscription"},
	{"duration", "duration", "the `TIME` that is measured"},
	{"count", "count", "measure `N` messages, in place of --duration"},
	{"warmup", "warmup", "the `TIME` of load before measuring"},
	{"drain", "drain", "the `TIME` to wait for missing messages with no progress"},
	{"limit", "limit", "the `RULE` that --rate search must hold (default p99<100ms)"},
	{"queues", "queues", "`N` queues"},
	{"partitions", "partitions", "`N` partitions for each queue, where the broker has them"},
	{"subscriptions", "subscriptions", "`N` subscriptions for each queue, each getting every message"},
	{"keys", "keys", "spread messages over `N` keys"},
	{"handler", "handler", "the `TIME` that a consumer spends on a message"},
	{"backlog", "backlog", "fill a backlog of this `SIZE`, then drain it"},
	{"batch", "client.batch", "at most `N` messages in one send"},
	{"window", "client.window", "at most `N` unconfirmed messages for each producer"},
	{"prefetch", "client.prefetch", "at most `N` unacknowledged messages for each consumer"},
	{"ack-batch", "client.ack_batch", "at most `N` messages in one acknowledgement"},
	{"linger", "client.linger", "the `TIME` that a producer waits for a batch to fill"},
	{"fault", "faults", "`KIND@TIME` after warm-up, such as kill@5s or power-cut@5s; repeatable"},
}

// override is a flag that collects workload overrides.
type override struct {
	all       *[]workloads.Override
	name, key string
}

func (o override) String() string { return "" }
func (o override) Type() string   { return "string" }

func (o override) Set(text string) error {
	if o.key != "faults" {
		*o.all = slices.DeleteFunc(*o.all, func(earlier workloads.Override) bool { return earlier.Key == o.key })
	}
	*o.all = append(*o.all, workloads.Override{Key: o.key, Value: text, Flag: "--" + o.name})
	return nil
}

func addWorkloadFlags(flags *pflag.FlagSet, all *[]workloads.Override) {
	for _, flag := range workloadFlags {
		flags.Var(override{all, flag.name, flag.key}, flag.name, flag.usage)
	}
}
