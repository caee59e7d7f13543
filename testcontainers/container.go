package testcontainers

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	tc "github.com/testcontainers/testcontainers-go"

	"mqbench/backends"
)

// blueprint is a container but for its name and command.
type blueprint struct {
	image, group   string
	user, hostname string
	workingDir     string
	env            map[string]string
	host           container.HostConfig
	// endpoint is the container's place on the network that host.NetworkMode names.
	endpoint *network.EndpointSettings
}

// create makes a container that runs command in place of the image's entrypoint, and returns its ID.
func (e *Engine) create(ctx context.Context, b blueprint, name string, command []string) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	// A process with ID 1 ignores most signals and reaps no orphans.
	b.host.Init = new(true)
	b.host.LogConfig = container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "8m", "max-file": "2"}}

	var config *container.Config
	var host *container.HostConfig
	request := tc.ContainerRequest{
		Name: name, Image: b.image, Labels: e.labels(b.group), Env: b.env, Entrypoint: command[:1], Cmd: command[1:],
		ConfigModifier:     func(c *container.Config) { config = c },
		HostConfigModifier: func(h *container.HostConfig) { host = h },
		EndpointSettingsModifier: func(endpoints map[string]*network.EndpointSettings) {
			if b.endpoint != nil {
				endpoints[string(b.host.NetworkMode)] = b.endpoint
			}
		},
	}
	// After the modifiers, the library publishes the image's ports on every interface. This comes later still.
	settle := func(context.Context, tc.ContainerRequest) error {
		*host = b.host
		config.User, config.Hostname, config.WorkingDir = b.user, b.hostname, b.workingDir
		config.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
		config.ExposedPorts = network.PortSet{}
		for port := range host.PortBindings {
			config.ExposedPorts[port] = struct{}{}
		}
		return nil
	}
	request.LifecycleHooks = []tc.ContainerLifecycleHooks{{PreCreates: []tc.ContainerRequestHook{settle}}}
	created, err := e.provider.CreateContainer(ctx, request)
	if err != nil {
		return "", err
	}
	return created.GetContainerID(), nil
}

func (e *Engine) start(ctx context.Context, id string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	_, err := e.api.ContainerStart(ctx, id, client.ContainerStartOptions{})
	return err
}

func (e *Engine) state(ctx context.Context, id string) (container.State, error) {
	answer, err := e.api.ContainerInspect(ctx, id, client.ContainerInspectOptions{})
	if err != nil {
		return container.State{}, err
	}
	return *answer.Container.State, nil
}

// wait returns a container's exit code once it has stopped.
func (e *Engine) wait(ctx context.Context, id string) (int64, error) {
	waiting := e.api.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
	select {
	case exit := <-waiting.Result:
		return exit.StatusCode, nil
	case err := <-waiting.Error:
		return 0, fmt.Errorf("waiting for the container to stop: %w", err)
	}
}

// run takes a created container to its end, and fails if its command does.
func (e *Engine) run(ctx context.Context, id, program string) (output string, err error) {
	if err := e.start(ctx, id); err != nil {
		return "", err
	}
	code, err := e.wait(ctx, id)
	if err == nil && code != 0 {
		err = fmt.Errorf("%s: exit status %d", path.Base(program), code)
	}
	// The output of a command that ran out of time says what it was waiting for.
	ctx, cancel := detach(ctx)
	defer cancel()
	return e.output(ctx, id), err
}

// output is the end of what a container has written, over all its starts.
func (e *Engine) output(ctx context.Context, id string) string {
	stream, err := e.api.ContainerLogs(ctx, id, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Tail: "1000"})
	if err != nil {
		return ""
	}
	defer stream.Close()
	var text bytes.Buffer
	_, _ = stdcopy.StdCopy(&text, &text, stream) // Part of a log is better than none.
	return text.String()
}

func logTail(text string) string {
	return strings.ToValidUTF8(text[max(0, len(text)-backends.LogBytes):], "")
}
