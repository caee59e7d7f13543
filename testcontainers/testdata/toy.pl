# A broker for the launcher's tests. It answers one line on each connection.
use strict;
use IO::Socket::INET;

sub slurp { open(my $file, '<', shift) or return "$!"; local $/; return <$file> =~ s/\n/ /gr }

my %answer = (
    read  => \&slurp,
    env   => sub { $ENV{ +shift } },
    user  => sub { "$> " . getpwuid($>) },
    write => sub {
        my ($path, $text, $times) = @_;
        open(my $file, '>', $path) or return "$!";
        print $file $text x ($times // 1);
        $file->flush and $file->sync or return "$!";
        return 'ok';
    },
    burn => sub { my $end = (times)[0] + shift; 1 while (times)[0] < $end; 'ok' },
    hold => sub { our $held = 'x' x shift; 'ok' },
    dial => sub { IO::Socket::INET->new(PeerAddr => $ENV{ 'PEER' . shift }, Timeout => 1) ? 'ok' : 'unreachable' },
    deaf => sub { $SIG{INT} = 'IGNORE'; 'ok' },
);

$| = 1;
$SIG{INT} = sub { print "stopping in good order\n"; exit };
my $server = IO::Socket::INET->new(LocalAddr => $ENV{LISTEN}, Listen => 64, ReuseAddr => 1) or die $!;
print "started with password $ENV{PASSWORD}\n";
while (1) {
    my $client = $server->accept or next;
    my ($verb, @words) = split ' ', <$client> // next;
    print $client $answer{$verb}->(@words), "\n";
}
