/* A headless game server. Every player is a focus of one collision view, and no tick waits for the daemon.
 *
 *     cc server.c $(pkg-config --cflags --libs worldcache) -lm -o server && ./server city
 *
 * Lines on standard input stand in for the network, and what happens is printed. Players are numbered from 0.
 *
 *     go PLAYER X Y Z        joins or teleports, to the ground below that point
 *     run PLAYER VX VZ       in metres a second
 *     shoot PLAYER TARGET
 *     build PLAYER X Y Z     places a hut, in a world that is editable
 *     where PLAYER
 *     leave PLAYER */
#include <math.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>
#include <worldcache.h>

enum {
    MAX_PLAYERS = WC_MAX_FOCI / 2, /* one who is about to teleport takes two foci */
    TICKS_A_SECOND = 60
};

static const double RANGE_M = 100; /* of a shot, and so the reach of a focus */
static const double EYE_M = 1.65;
static const double FASTEST_M_PER_S = 60;

struct player {
    bool is_present, is_travelling;
    double feet[3], velocity[3];
    double destination[3];
    wc_batch *building; /* until it is refused, or in the frame */
};

struct game {
    const char *world;
    wc_client *client;
    wc_view *view;
    const wc_frame *frame; /* held during a tick */
    wc_result connection;
    struct player players[MAX_PLAYERS];
    wc_focus foci[WC_MAX_FOCI];
    char line[256];
    size_t line_length;
};

static wc_focus focus_on(const double at[3], const double velocity[3])
{
    return (wc_focus){{at[0], at[1], at[2]}, {velocity[0], 0, velocity[2]}, RANGE_M};
}

static wc_result follow_players(struct game *server)
{
    uint32_t count = 0;
    for (const struct player *player = server->players; player < server->players + MAX_PLAYERS; player++) {
        if (player->is_present)
            server->foci[count++] = focus_on(player->feet, player->velocity);
        if (player->is_travelling)
            server->foci[count++] = focus_on(player->destination, (const double[3]){0});
    }
    return wc_view_set_foci(server->view, server->foci, count);
}

/* A traveller plays on at the old place until the frame has the new one. */
static void arrive(const wc_frame *frame, struct player *player, int number)
{
    if (!wc_frame_has_collision(frame, player->destination, RANGE_M))
        return;
    player->is_travelling = false;
    wc_hit ground;
    if (wc_ground(frame, player->destination, RANGE_M, WC_KIND_ALL, &ground) != WC_HIT) {
        printf("%d finds no ground there\n", number);
        return;
    }
    player->is_present = true;
    memcpy(player->feet, ground.point, sizeof player->feet);
    memset(player->velocity, 0, sizeof player->velocity);
    printf("%d arrives\n", number);
}

static void move(const wc_frame *frame, struct player *player)
{
    player->velocity[1] = fmax(player->velocity[1] - 9.8 / TICKS_A_SECOND, -FASTEST_M_PER_S);
    double motion[3];
    for (int k = 0; k < 3; k++)
        motion[k] = player->velocity[k] / TICKS_A_SECOND;
    wc_walk_result moved;
    wc_answer answer = wc_walk(frame, NULL, player->feet, motion, &moved);
    memcpy(player->feet, moved.feet, sizeof player->feet);
    if (answer == WC_NOT_RESIDENT || moved.flags & WC_WALK_GROUNDED)
        player->velocity[1] = 0;
}

static void shoot(const struct game *server, int number, int target)
{
    const double *from = server->players[number].feet, *to = server->players[target].feet;
    double eye[3] = {from[0], from[1] + EYE_M, from[2]};
    double aim[3] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
    double distance_m = hypot(hypot(aim[0], aim[1]), aim[2]);
    wc_hit hit;
    wc_answer answer = wc_raycast(server->frame, eye, aim, fmin(distance_m, RANGE_M), WC_KIND_ALL, &hit);
    if (answer == WC_HIT)
        printf("%d hits cover at %.1f m\n", number, hit.distance_m);
    else if (answer == WC_MISS && distance_m <= RANGE_M)
        printf("%d hits %d\n", number, target);
    else /* a shot through space that has yet to arrive might pass through a wall */
        printf("%d misses\n", number);
}

static bool start_building(const struct game *server, struct player *player, const double at[3])
{
    if (player->building || wc_batch_new(server->client, server->world, &player->building, NULL) != WC_OK)
        return false;
    wc_object_options hut;
    wc_object_defaults(&hut, sizeof hut);
    hut.kind = "hut";
    memcpy(hut.position, at, sizeof hut.position);
    wc_batch_add_object(player->building, &hut);
    return true;
}

/* The first commit sends the batch, and later ones only ask after it. */
static void go_on_building(const wc_frame *frame, struct player *player, int number)
{
    wc_receipt receipt;
    wc_error error;
    wc_result result = wc_batch_commit(player->building, &receipt, sizeof receipt, 0, &error);
    if (result == WC_ERROR_TIMED_OUT || (result == WC_OK && frame->revision < receipt.revision))
        return;
    if (result == WC_OK)
        printf("%d builds hut %llu\n", number, (unsigned long long)receipt.first_id);
    else
        printf("%d cannot build: %s\n", number, error.message);
    wc_batch_free(player->building);
    player->building = NULL;
}

static void leave(struct player *player)
{
    wc_batch_free(player->building);
    *player = (struct player){0};
}

static bool is_player(double number)
{
    return number >= 0 && number < MAX_PLAYERS && number == floor(number);
}

/* Gives how many numbers there are, or -1 if there is anything else. */
static int read_numbers(const char *text, double numbers[4])
{
    int count = 0;
    for (char *end; count < 4; text = end, count++) {
        numbers[count] = strtod(text, &end);
        if (end == text || !(fabs(numbers[count]) <= 1e8))
            break;
    }
    return text[strspn(text, " \t\r")] ? -1 : count;
}

static bool obey(struct game *server, const char *verb, const double numbers[4], int count)
{
    if (count < 1 || !is_player(numbers[0]))
        return false;
    int number = (int)numbers[0];
    struct player *player = &server->players[number];
    if (strcmp(verb, "go") == 0 && count == 4) {
        memcpy(player->destination, numbers + 1, sizeof player->destination);
        player->is_travelling = true;
        return true;
    }
    if (strcmp(verb, "leave") == 0) {
        leave(player);
        return true;
    }
    if (!player->is_present)
        return false;
    if (strcmp(verb, "build") == 0)
        return count == 4 && start_building(server, player, numbers + 1);
    if (strcmp(verb, "run") == 0 && count == 3 && hypot(numbers[1], numbers[2]) <= FASTEST_M_PER_S) {
        player->velocity[0] = numbers[1];
        player->velocity[2] = numbers[2];
    } else if (strcmp(verb, "shoot") == 0 && count == 2 && is_player(numbers[1]) &&
               server->players[(int)numbers[1]].is_present) {
        shoot(server, number, (int)numbers[1]);
    } else if (strcmp(verb, "where") == 0) {
        printf("%d is at %.2f %.2f %.2f\n", number, player->feet[0], player->feet[1], player->feet[2]);
    } else {
        return false;
    }
    return true;
}

/* False at the end of the input. */
static bool read_orders(struct game *server)
{
    while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0) {
        char letter;
        if (read(STDIN_FILENO, &letter, 1) != 1)
            return false;
        if (letter != '\n') {
            if (server->line_length < sizeof server->line - 1)
                server->line[server->line_length++] = letter;
            continue;
        }
        server->line[server->line_length] = '\0';
        server->line_length = 0;
        size_t verb_length = strcspn(server->line, " \r");
        double numbers[4];
        int count = read_numbers(server->line + verb_length, numbers);
        server->line[verb_length] = '\0';
        if (!obey(server, server->line, numbers, count))
            printf("cannot %s\n", server->line);
    }
    return true;
}

/* While the daemon is away the view repeats its last frame, so there is nothing to do but say so. */
static void pump(struct game *server)
{
    wc_result connection = wc_pump(server->client);
    if (connection != server->connection)
        fprintf(stderr, "%s\n", connection == WC_OK ? "reconnected" : wc_result_text(connection));
    server->connection = connection;
}

/* False when it is time to stop. */
static bool tick(struct game *server)
{
    pump(server);
    wc_view_take(server->view, &server->frame); /* cannot fail, since no other frame is held */
    for (int number = 0; number < MAX_PLAYERS; number++) {
        struct player *player = &server->players[number];
        if (player->is_travelling)
            arrive(server->frame, player, number);
        if (player->is_present)
            move(server->frame, player);
        if (player->building)
            go_on_building(server->frame, player, number);
    }
    bool goes_on = read_orders(server);
    wc_frame_release(server->frame);
    wc_result followed = follow_players(server);
    if (followed != WC_OK)
        fprintf(stderr, "cannot follow the players: %s\n", wc_result_text(followed));
    fflush(stdout);
    return goes_on;
}

static wc_result open_world(struct game *server, wc_error *error)
{
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = WC_WANT_COLLISION;
    wc_result result = wc_connect(NULL, &server->client, error);
    if (result == WC_OK)
        result = wc_view_open(server->client, server->world, &options, &server->view, error);
    /* With no focus yet, this only learns whether the world is there. */
    return result == WC_OK ? wc_view_wait(server->view, WC_STATE_PLAYABLE, 60000, error) : result;
}

int main(int count, char **words)
{
    static struct game server;
    server.world = count > 1 ? words[1] : "city";
    const struct timespec period = {.tv_nsec = 1000000000 / TICKS_A_SECOND};
    int timer_fd = timerfd_create(CLOCK_MONOTONIC, 0);
    if (timer_fd < 0 || timerfd_settime(timer_fd, 0, &(struct itimerspec){period, period}, NULL) != 0) {
        perror("cannot make a timer");
        return 1;
    }
    wc_error error;
    wc_result result = open_world(&server, &error);
    if (result != WC_OK)
        fprintf(stderr, "%s\n", error.message);
    for (uint64_t ticks; result == WC_OK && tick(&server) && read(timer_fd, &ticks, sizeof ticks) > 0;)
        continue;
    for (int number = 0; number < MAX_PLAYERS; number++)
        leave(&server.players[number]);
    wc_disconnect(server.client);
    return result != WC_OK;
}
