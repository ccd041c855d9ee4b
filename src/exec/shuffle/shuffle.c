/*
 * shuffle.c
 *	  A shuffle's directory and files, from its making to its end.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "exec/shuffle/shuffle.h"

Size
shuffle_directory_size(const ShuffleSpec *spec)
{
	return (sizeof(ChunkList) * spec->nwriters * spec->nlanes) << spec->partition_bits;
}

Shuffle *
make_shuffle(const ShuffleSpec *spec, List *lanes, Pool *pool, int writer,
			 PoolAddress directory)
{
	MemoryContext context =
		AllocSetContextCreate(pool->context, "dsquery shuffle", ALLOCSET_DEFAULT_SIZES);
	Shuffle *shuffle = MemoryContextAllocZero(context, sizeof(Shuffle));

	shuffle->spec = *spec;
	shuffle->pool = pool;
	shuffle->writer = writer;
	shuffle->npartitions = 1 << spec->partition_bits;
	shuffle->lanes = lanes;
	shuffle->directory = directory;
	shuffle->lists = pool_pointer(pool, directory);
	shuffle->files = MemoryContextAllocZero(context, sizeof(File) * spec->nwriters);
	shuffle->readers = MemoryContextAllocZero(context, sizeof(Reader *) * spec->nlanes);
	shuffle->context = context;
	return shuffle;
}

/* One that no other process takes part in. */
Shuffle *
make_local_shuffle(List *lanes, Pool *pool, int partition_bits, int used_bits)
{
	ShuffleSpec spec = {.id = -1,
						.nwriters = 1,
						.nlanes = list_length(lanes),
						.partition_bits = partition_bits,
						.used_bits = used_bits};
	Size size = shuffle_directory_size(&spec);
	PoolAddress directory = partition_bits > 0
								? pool_allocate(pool, size)
								: (PoolAddress) MemoryContextAlloc(pool->context, size);

	memset(pool_pointer(pool, directory), 0, size);
	return make_shuffle(&spec, lanes, pool, 0, directory);
}

static const char *
file_name(const Shuffle *shuffle, int writer, char *name)
{
	if (shuffle->spec.id < 0)
		return NULL;
	snprintf(name, NAMEDATALEN, "shuffle%d.%d", shuffle->spec.id, writer);
	return name;
}

/* A writer's file.  This process's own is made when it is first asked for. */
File
shuffle_file(Shuffle *shuffle, int writer)
{
	char buffer[NAMEDATALEN];
	const char *name;

	if (shuffle->files[writer] == 0)
	{
		name = file_name(shuffle, writer, buffer);
		shuffle->files[writer] = writer == shuffle->writer
									 ? pool_create_file(shuffle->pool, name)
									 : pool_open_file(shuffle->pool, name);
	}
	return shuffle->files[writer];
}

/* For a process that leaves while others may still read what it wrote. */
void
shuffle_close_files(Shuffle *shuffle)
{
	for (int writer = 0; writer < shuffle->spec.nwriters; writer++)
	{
		if (shuffle->files[writer] != 0)
			FileClose(shuffle->files[writer]);
		shuffle->files[writer] = 0;
	}
}

/*
 * Every writer calls this once nobody reads any more, and one of them frees
 * what is left in the pool.
 */
void
shuffle_destroy(Shuffle *shuffle, bool frees_memory)
{
	bool has_file = shuffle->writer >= 0 && shuffle->files[shuffle->writer] != 0;
	char buffer[NAMEDATALEN];

	shuffle_close_files(shuffle);
	if (has_file)
		pool_delete_file(shuffle->pool, file_name(shuffle, shuffle->writer, buffer));
	if (frees_memory)
	{
		Part whole = shuffle_whole(shuffle);

		part_release(&whole);
		if (shuffle->npartitions > 1)
			pool_free(shuffle->pool, shuffle->directory,
					  shuffle_directory_size(&shuffle->spec));
		else if (shuffle->spec.id < 0)
			pfree(shuffle->lists);
	}
	MemoryContextDelete(shuffle->context);
}

Part
shuffle_part(Shuffle *shuffle, int partition)
{
	return (Part){.shuffle = shuffle, .first = partition, .count = 1, .nshares = 1};
}

Part
shuffle_whole(Shuffle *shuffle)
{
	return (Part){.shuffle = shuffle, .count = shuffle->npartitions, .nshares = 1};
}

/* Of a shared lane, this is all the shares together. */
Volume
part_volume(const Part *part, int lane)
{
	Volume volume = {0, 0};

	for (int partition = part->first; partition < part->first + part->count;
		 partition++)
	{
		for (int writer = 0; writer < part->shuffle->spec.nwriters; writer++)
		{
			const ChunkList *list =
				shuffle_list(part->shuffle, lane, partition, writer);

			volume.rows += list->rows;
			volume.bytes += list->bytes;
		}
	}
	return volume;
}

Volume
part_total(const Part *part)
{
	Volume total = {0, 0};

	for (int lane = 0; lane < part->shuffle->spec.nlanes; lane++)
	{
		Volume volume = part_volume(part, lane);

		total.rows += volume.rows;
		total.bytes += volume.bytes;
	}
	return total;
}

static void
release_list(Pool *pool, ChunkList *list)
{
	while (list->in_memory.size > 0)
	{
		ChunkLink link = list->in_memory;

		CHECK_FOR_INTERRUPTS();
		list->in_memory = ((Chunk *) pool_pointer(pool, link.position))->next;
		pool_free(pool, link.position, link.size);
	}
}

/* Gives the part's chunks back to the pool.  Its volume stays as it was. */
void
part_release(const Part *part)
{
	const Shuffle *shuffle = part->shuffle;

	for (int writer = 0; writer < shuffle->spec.nwriters; writer++)
	{
		for (int lane = 0; lane < shuffle->spec.nlanes; lane++)
		{
			for (int i = 0; i < part->count; i++)
				release_list(shuffle->pool,
							 shuffle_list(shuffle, lane, part->first + i, writer));
		}
	}
}

/*
 * Takes back all that this process wrote, once nobody reads any more.  Its file is
 * written over.
 */
void
shuffle_clear(Shuffle *shuffle)
{
	ChunkList *lists = shuffle_list(shuffle, 0, 0, shuffle->writer);

	for (int i = 0; i < shuffle->spec.nlanes * shuffle->npartitions; i++)
	{
		release_list(shuffle->pool, &lists[i]);
		lists[i] = (ChunkList){{0}};
	}
	shuffle->file_size = 0;
}
