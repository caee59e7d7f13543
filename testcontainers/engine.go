// Package testcontainers is the container launcher: it runs any recipe in its broker's official
// image, and knows no broker by name.
package testcontainers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"
	tc "github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"
)

const (
	openTimeout = 10 * time.Second
	// callTimeout bounds a request to the engine that outlives its caller's context.
	callTimeout  = 2 * time.Minute
	ryukVariable = "TESTCONTAINERS_RYUK_DISABLED"
)

// Options says which run an Engine works for.
type Options struct {
	// RunID labels what the run makes, for people who list containers.
	RunID string
	// Dir is the run's workspace folder. It gets the note that Clean reads.
	Dir string
	// Progress, if set, gets a line now and then while an image is pulled.
	Progress func(string)
	// Distant treats the engine as one on another machine, even if it is not: clients use published
	// ports, and usage comes from the engine's API.
	Distant bool
}

// Engine is one run's connection to a container engine. It is safe for concurrent use.
type Engine struct {
	options  Options
	provider *tc.DockerProvider
	api      client.APIClient
	info     system.Info
	// owner labels all that this Engine makes, and nothing else.
	owner string

	mu     sync.Mutex
	marked bool
}

var configureLibrary = sync.OnceFunc(func() {
	tclog.SetDefault(tclog.NewNoopLogger())
	// Clean does Ryuk's job with no further image to pull and no container that holds the engine's socket.
	if os.Getenv(ryukVariable) != "false" {
		_ = os.Setenv(ryukVariable, "true")
	}
})

// Open finds the container engine. If DOCKER_HOST is set, no other engine will do.
func Open(ctx context.Context, options Options) (*Engine, error) {
	configureLibrary()
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()

	// The library passes over a dead DOCKER_HOST in silence.
	wanted := os.Getenv(client.EnvOverrideHost)
	if wanted != "" {
		if err := ping(ctx, wanted); err != nil {
			return nil, fmt.Errorf("no container engine answers at DOCKER_HOST: %w", err)
		}
	}
	provider, err := findProvider(ctx)
	if err != nil {
		// The library's word for having found no socket at all.
		cause := strings.NewReplacer("rootless Docker not found", "no socket in the usual places", "\n", "; ").Replace(err.Error())
		return nil, fmt.Errorf("no container engine answers (%s); start Docker or Podman, or set DOCKER_HOST", cause)
	}
	e := &Engine{options: options, provider: provider, api: provider.Client(), owner: uniqueName()}
	if err := e.check(ctx, wanted); err != nil {
		return nil, errors.Join(err, provider.Close())
	}
	return e, nil
}

func (e *Engine) check(ctx context.Context, wanted string) error {
	if found := e.api.DaemonHost(); wanted != "" && found != wanted {
		return fmt.Errorf("DOCKER_HOST is set, but the testcontainers settings name the engine at %s; unset one of them", found)
	}
	answer, err := e.api.Info(ctx, client.InfoOptions{})
	if err != nil {
		return fmt.Errorf("the container engine does not answer: %w", err)
	}
	if e.info = answer.Info; e.info.OSType != "linux" {
		return fmt.Errorf("the container engine runs %s containers; switch it to Linux containers", e.info.OSType)
	}
	return nil
}

func dial(host string) (*client.Client, error) {
	if strings.HasPrefix(host, "ssh://") {
		return nil, errors.New("ssh:// is not supported; run mqbench on that machine")
	}
	return client.New(client.WithTLSClientConfigFromEnv(), client.WithAPIVersionFromEnv(), client.WithHost(host))
}

func ping(ctx context.Context, host string) error {
	api, err := dial(host)
	if err != nil {
		return err
	}
	defer api.Close()
	_, err = api.Info(ctx, client.InfoOptions{})
	return err
}

// findProvider gives the library's search, which takes no context and may panic, a deadline and
// an error.
func findProvider(ctx context.Context) (*tc.DockerProvider, error) {
	var provider tc.GenericProvider
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%v", cause)
			}
			done <- err
		}()
		provider, err = tc.ProviderDefault.GetProvider()
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, errors.New(strings.TrimSuffix(err.Error(), ", failed to create Docker provider"))
		}
		return provider.(*tc.DockerProvider), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Close removes whatever the Engine made that is still there.
func (e *Engine) Close(ctx context.Context) error {
	defer e.provider.Close()
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.marked {
		return nil
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	_, err := Clean(ctx, e.options.Dir)
	return err
}

// detach is for requests that make or remove something. The engine completes a cancelled request
// all the same, so what it made could appear after the clean-up.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
}

func uniqueName() string { return "mqbench-" + strings.ToLower(rand.Text()[:12]) }

// DataDirs names the folder that holds the volumes, if it is on this machine.
func (e *Engine) DataDirs() []string {
	if hostname, _ := os.Hostname(); e.info.Name != hostname {
		return nil
	}
	return []string{e.info.DockerRootDir}
}
