package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mqbench/internal/engine"
	"mqbench/internal/kubernetes"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

func (a *app) kubernetesCommand() *cobra.Command {
	var f runFlags
	var job kubernetes.Job
	cmd := &cobra.Command{
		Use:   "kubernetes [SUITE | FILE] --shards N --image IMAGE",
		Short: "Print the manifests that run a suite in shards, as a Kubernetes Job",
		Long: `Print the manifests that run a suite on an external broker, in shards, as an Indexed Job.
${NAME} in a URL, an option or a header stands for a key of the --secret.`,
		Example: `  mqbench kubernetes -b kafka=kafka://kafka:9092 --rate 200000 --shards 4 --image IMAGE | kubectl apply -f -
  mqbench kubernetes my-traffic.yaml -b 'rabbitmq=amqp://bench:${PASSWORD}@mq' --secret broker --shards 8 --image IMAGE`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSuites,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := job.Check(); err != nil {
				return err
			}
			return a.printJob(cmd, args, &f, job)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&job.Shards, "shards", 0, "share the load among `N` pods; --rate is the total")
	flags.StringVar(&job.Image, "image", "", "the `IMAGE` that you built from mqbench's Dockerfile")
	flags.StringVar(&job.Secret, "secret", "", "the `NAME` of a Secret whose keys become variables, and files in "+kubernetes.SecretDir)
	flags.StringVar(&job.Name, "name", "mqbench", "the `NAME` of the Job")
	flags.StringVarP(&job.Namespace, "namespace", "n", "", "the `NAME` of the namespace (default: kubectl's)")
	flags.StringVar(&job.StorageClass, "storage-class", "", "the `NAME` of a class that offers ReadWriteMany (default: the cluster's)")
	flags.StringVar(&job.Claim, "claim", "", "the `NAME` of your own ReadWriteMany volume claim, in place of a new one")
	flags.StringVar(&job.ServiceAccount, "service-account", "", "the `NAME` of the pods' service account")
	flags.StringVar(&job.CPU, "cpu", "1", "the `CORES` that each pod requests")
	flags.StringVar(&job.Memory, "memory", "512Mi", "the `QUANTITY` of memory that each pod requests")
	addMeetingFlags(flags, &job.Wait, &job.Lead)
	flags.StringArrayVarP(&f.selection.Backends, "backend", "b", nil, "`NAME=URL` of a broker, as the pods reach it; repeatable")
	flags.StringArrayVar(&f.selection.Options, "set", nil, "a backend option, as `[BACKEND.]KEY=VALUE`; repeatable")
	f.addSuiteFlags(cmd)
	return cmd
}

func addMeetingFlags(flags *pflag.FlagSet, wait, lead *time.Duration) {
	flags.DurationVar(wait, "wait", 10*time.Minute, "the `TIME` that a pod waits for the others to start")
	flags.DurationVar(lead, "lead", 30*time.Second, "the `TIME` that the pods then have to connect")
}

func (a *app) printJob(cmd *cobra.Command, args []string, f *runFlags, job kubernetes.Job) error {
	if asksForFeatures(args) {
		return errors.New("features cannot be sharded: each probe is a few messages from one process")
	}
	// The suite is checked as the first pod will check it. No broker starts, so no engine is asked.
	f.sharding = shardFlags{fmt.Sprintf("0/%d", job.Shards), job.Name, time.Now().Format(time.RFC3339)}
	f.selection.Launcher = runner.Local
	secret := absentSecret{backends: a.backends}
	secret.setVariables(args, f.selection)
	suite, err := f.suite(cmd, args)
	if err != nil {
		return err
	}
	if err := secret.adapt(&suite, f.selection); err != nil {
		return err
	}
	host := &runner.Host{Backends: a.backends}
	plan, err := host.Plan(suite, f.selection)
	if err != nil {
		return err
	}
	if err := plan.Share(f.shard, version()); err != nil {
		return err
	}
	var slots []time.Duration
	for _, step := range plan.Steps() {
		if _, err := host.Fit(step.Target, step.Workload); err == nil {
			slots = append(slots, engine.Slot(step.Workload))
			job.Length += 2 * engine.Slot(step.Workload)
		}
	}
	skipped := obstacles(host, plan)
	if len(slots) == 0 {
		return fmt.Errorf("no trial would run: %s", skipped[0])
	}
	if job.Suite, job.Samples, err = pack(plan.Suite); err != nil {
		return err
	}
	needed, err := secret.keys(job.Suite)
	if err != nil {
		return err
	}
	notes := append([]string{fmt.Sprintf("%s in %s: %s", suite.Name, plural(job.Shards, "shard"), outline(slots))}, skipped...)
	if keys := strings.Join(needed, ", "); keys != "" {
		if job.Secret == "" {
			return fmt.Errorf("the pods need %s: give --secret the name of a Secret with such keys", keys)
		}
		notes = append(notes, fmt.Sprintf("The Secret %s must hold: %s", job.Secret, keys))
	}
	if err := job.Write(a.stdout); err != nil {
		return err
	}
	fmt.Fprintln(a.stderr, printable(strings.Join(append(notes, suite.Notes...), "\n")))
	return nil
}

// pack returns the suite and the sample files as the pods get them.
func pack(suite workloads.Suite) (string, map[string][]byte, error) {
	portable, err := suite.Portable()
	if err != nil {
		return "", nil, fmt.Errorf("%w, which a manifest must not: write ${NAME} in its place, and give --secret a Secret with the key NAME", err)
	}
	samples, total := map[string][]byte{}, 0
	for name, path := range portable.Samples {
		if samples[name], err = os.ReadFile(path); err != nil {
			return "", nil, err
		}
		if total += len(samples[name]); len(samples[name]) > kubernetes.MaxSampleBytes || total > kubernetes.MaxSamplesBytes {
			return "", nil, fmt.Errorf("%s: the manifests carry samples of at most %s each and %s in all; use fewer, or sizes and compressibility",
				path, results.FormatBytes(kubernetes.MaxSampleBytes), results.FormatBytes(kubernetes.MaxSamplesBytes))
		}
	}
	return portable.YAML, samples, nil
}
