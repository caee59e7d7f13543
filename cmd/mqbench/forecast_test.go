package main

import (
	"strings"
	"testing"
)

// Every run here is dry, so nothing is connected.
func TestAPlanForAWSGivesItsRequests(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"--rate 100 --duration 10s --warmup 0s":                         "expect 300 to 3,438 billable requests, the fewer the fuller the batches. --max-requests is 1,000,000.",
		"--rate 100 --duration 8s --warmup 2s --trials 3 --ack-batch 1": "expect 3,600 to",
		"--rate 1 --duration 10s --warmup 0s --size 600KiB":             "expect 261 to",
		"--rate 100 --duration 10s --warmup 0s --max-requests 1000":     "may stop the run early, at 1,000",
		"--rate 10k --duration 1h":                                      "will stop the run early, at 1,000,000",
		"--rate max":                                                    "depends on how fast SQS is",
	} {
		args := append([]string{"run", "--dry-run", "-b", "sqs=https://sqs.eu-west-1.amazonaws.com"}, strings.Fields(line)...)
		mqbench(t, t.TempDir(), args...).expect(t, 0, "sqs is real AWS", want)
	}
	if plan := mqbench(t, t.TempDir(), "run", "--dry-run", "-b", "sqs=http://127.0.0.1:1").expect(t, 0).stdout.String(); strings.Contains(plan, "billable") {
		t.Errorf("an emulator bills nothing:\n%s", plan)
	}
}
