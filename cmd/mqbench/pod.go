package main

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mqbench/internal/kubernetes"
	"mqbench/results"
)

// podCommand stands in for the shell that the image lacks.
func (a *app) podCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "pod", Short: "What the pods of `mqbench kubernetes` run", Hidden: true}
	volume := cmd.PersistentFlags().String("volume", kubernetes.ResultsDir, "the shared `DIR`")
	cmd.AddCommand(a.podShardCommand(volume), &cobra.Command{
		Use: "idle", Short: "Wait to be stopped", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { <-cmd.Context().Done() },
	}, &cobra.Command{
		Use: "results [RUN]", Short: "Write one run's files, or all runs', to standard output as a tar archive", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return incomplete(writeArchive(a.stdout, filepath.Join(*volume, runsFolder, filepath.Join(args...))))
		},
	})
	return cmd
}

func writeArchive(w io.Writer, dir string) error {
	if _, err := os.Stat(dir); err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	if err := archive.AddFS(os.DirFS(dir)); err != nil {
		return err
	}
	return archive.Close()
}

func (a *app) podShardCommand(volume *string) *cobra.Command {
	var pod kubernetes.Pod
	var id, input string
	cmd := &cobra.Command{
		Use: "shard", Short: "Meet the other pods, run one shard, and end as the merge does", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pod.Dir = filepath.Join(*volume, runsFolder, id)
			pod.Say = func(format string, args ...any) { fmt.Fprintf(a.stderr, format+"\n", args...) }
			pod.Run = func(ctx context.Context, start time.Time, dir string) {
				// The shard's own summary would be taken for the result.
				a.call(ctx, io.Discard, a.stderr, []string{
					"run", filepath.Join(input, kubernetes.SuiteName), fmt.Sprintf("--shard=%d/%d", pod.Index, pod.Shards),
					"--run-id=" + id, "--start-at=" + start.Format(time.RFC3339Nano), "--out=" + dir,
				})
			}
			pod.Merge = func(ctx context.Context, dirs []string) kubernetes.Outcome { return a.mergePods(ctx, dirs, pod.Dir) }
			outcome, err := pod.Attend(cmd.Context())
			if err != nil && cmd.Context().Err() != nil {
				return exitError{results.ExitInterrupted, err}
			}
			if err != nil {
				return incomplete(err)
			}
			fmt.Fprint(a.stdout, outcome.Summary)
			return exitError{code: outcome.Code}
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&pod.Index, "index", 0, "this pod's shard, from 0")
	flags.IntVar(&pod.Shards, "shards", 1, "the number of shards")
	flags.StringVar(&id, "run-id", "", "what all pods of this Job, and of no other, are given")
	flags.StringVar(&input, "input", kubernetes.InputDir, "the `DIR` of the suite and its samples")
	addMeetingFlags(flags, &pod.Wait, &pod.Lead)
	return cmd
}

// mergePods merges the shards that left results. The merge names the others.
func (a *app) mergePods(ctx context.Context, dirs []string, out string) kubernetes.Outcome {
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, resultsName))
		return err != nil || info.Size() == 0
	})
	if len(dirs) == 0 {
		return kubernetes.Outcome{Code: results.ExitIncomplete, Summary: "mqbench: no shard left results; each pod's log says why\n"}
	}
	var summary strings.Builder
	code := a.call(ctx, &summary, &summary, append([]string{"merge", "--out", out}, dirs...))
	return kubernetes.Outcome{Code: code, Summary: summary.String()}
}

// call runs another command line in this process, and returns its exit code.
func (a *app) call(ctx context.Context, stdout, stderr io.Writer, args []string) int {
	return (&app{stdout: stdout, stderr: stderr, backends: a.backends, args: args}).execute(ctx)
}
