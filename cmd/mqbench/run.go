package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mqbench/backends"
	"mqbench/internal/probes"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

// gentleRate is what an external broker gets unless the user names a rate or a suite: it may be in
// production.
const gentleRate = "100"

type runFlags struct {
	sessionFlags
	overrides   []workloads.Override
	thresholds  []string
	trials      int
	seed        uint64
	maxRequests string
	dryRun      bool
	sharding    shardFlags
	// shard is what sharding says, once the suite is open.
	shard results.Shard
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [SUITE | FILE]",
		Short: "Run a suite, or one workload given by flags",
		Long: `Run a built-in suite, a suite file or an OpenMessaging workload file. Flags override it.
Workload flags alone mean one workload. With neither, the suite is quick.`,
		Example: `  mqbench run
  mqbench run -b kafka,rabbitmq --rate search --size 4KiB --trials 5
  mqbench run -b rabbitmq --durability written --fault power-cut@5s
  mqbench run -b postgres=postgres://app@localhost/scratch --threshold 'p99<50ms'
  mqbench run features -b rabbitmq,nats
  mqbench run my-traffic.yaml --dry-run`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSuites,
		RunE: func(cmd *cobra.Command, args []string) error {
			suite, err := f.suite(cmd, args)
			if err != nil && len(args) > 0 && slices.ContainsFunc(a.backends, func(b backends.Backend) bool { return b.Name == args[0] }) {
				return fmt.Errorf("%[1]s is a backend, not a suite: write -b %[1]s", args[0])
			}
			if err != nil {
				return err
			}
			if asksForFeatures(args) {
				return a.runFeatures(cmd.Context(), &f, suite)
			}
			return a.run(cmd.Context(), &f, suite)
		},
	}
	f.add(cmd)
	f.addSuiteFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.selection.Existing, "use-existing", "", "use your own empty queue or topic of this `NAME` on an external broker")
	f.sharding.add(flags)
	flags.BoolVar(&f.dryRun, "dry-run", false, "check the input, print the plan and its length, and start nothing")
	return cmd
}

// addSuiteFlags adds the flags that override a suite wherever it runs.
func (f *runFlags) addSuiteFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	addChoice(cmd, &f.selection.Durability, "durability", "what a confirmed message must survive (default: each backend's strongest)",
		"none", "written", "synced")
	flags.IntVar(&f.selection.Nodes, "nodes", 0, "`N` nodes: 1, or 3 for a cluster")
	addWorkloadFlags(flags, &f.overrides)
	flags.IntVar(&f.trials, "trials", 0, "run each workload `N` times on each target; a winner takes at least 3, and usually 4")
	flags.Uint64Var(&f.seed, "seed", 0, "the `N` that fixes arrivals, payloads, keys and the timing of faults")
	flags.StringArrayVar(&f.thresholds, "threshold", nil, "a `RULE` for each target and workload, such as 'p99<50ms'; repeatable")
	flags.StringVar(&f.maxRequests, "max-requests", "", "stop after `N` billable requests to real AWS (default 1000000)")
}

// suite opens the suite that the command line means, with the flags applied.
func (f *runFlags) suite(cmd *cobra.Command, args []string) (workloads.Suite, error) {
	given := cmd.Flags().Changed
	switch {
	case given("nodes") && f.selection.Nodes != 1 && f.selection.Nodes != 3:
		return workloads.Suite{}, errors.New("--nodes: want 1 or 3")
	case given("trials") && (f.trials < 1 || f.trials > 1000):
		return workloads.Suite{}, errors.New("--trials: want a number from 1 to 1000")
	case given("use-existing") && f.selection.Existing == "":
		return workloads.Suite{}, errors.New("--use-existing: want the name of a queue")
	}
	var err error
	if f.shard, err = f.sharding.parse(); err != nil {
		return workloads.Suite{}, err
	}
	name, overrides := "", f.overrides
	switch {
	case len(args) > 0:
		name = args[0]
	case f.selection.External():
		if !slices.ContainsFunc(overrides, func(o workloads.Override) bool { return o.Key == "rate" }) {
			overrides = append(overrides, workloads.Override{Key: "rate", Value: gentleRate, Flag: "the rate for an external broker"})
		}
	case len(overrides) == 0:
		name = "quick"
	}
	if given("use-existing") && !given("ack-batch") {
		overrides = append(overrides, workloads.Override{Key: "client.ack_batch", Value: "1", Flag: "--use-existing"})
	}
	suite, err := featureSuite(cmd)
	if !asksForFeatures(args) {
		suite, err = workloads.OpenSharded(name, f.shard.Count, overrides...)
	}
	if given("trials") {
		suite.Trials = f.trials
	}
	if given("seed") {
		suite.Seed = f.seed
	}
	if given("max-requests") {
		f.selection.Options = append(f.selection.Options, "sqs.max-requests="+f.maxRequests)
	}
	for _, rule := range f.thresholds {
		suite.Thresholds = append(suite.Thresholds, workloads.Threshold{Rule: rule, Where: "--threshold"})
	}
	return suite, err
}

func (a *app) run(ctx context.Context, f *runFlags, suite workloads.Suite) error {
	s := a.newSession(&f.sessionFlags)
	plan, err := s.host.Plan(suite, f.selection)
	if err != nil {
		return err
	}
	if f.shard.Count > 0 {
		if err := plan.Share(f.shard, version()); err != nil {
			return err
		}
	}
	if f.dryRun {
		return incomplete(writePlan(a.stdout, s.host, plan))
	}
	if time.Until(f.shard.StartAt) > startLimit {
		return errors.New("--start-at: that is more than a day from now")
	}
	lengths := s.host.Lengths(plan.Steps())
	s.progress.expect(lengths)
	return s.conduct(ctx, plan, fmt.Sprintf("%s: %s", plan.Suite.Name, outline(lengths)), func(r *runner.Runner) error {
		return r.Suite(ctx, plan)
	})
}

func completeSuites(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names := []cobra.Completion{cobra.CompletionWithDesc(probes.Name, probes.Description)}
	for _, builtin := range workloads.Builtins() {
		names = append(names, cobra.CompletionWithDesc(builtin.Name, builtin.Description))
	}
	return names, cobra.ShellCompDirectiveDefault
}
