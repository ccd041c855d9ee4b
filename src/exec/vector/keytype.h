/*
 * keytype.h
 *	  Hashes and orders the values of any type that has equality.
 *
 * The two complement each other: what cannot be hashed is left out of the hash,
 * and the order looks at nothing else.  Equal values hash alike, and tie.
 */
#ifndef DSQUERY_EXEC_VECTOR_KEYTYPE_H
#define DSQUERY_EXEC_VECTOR_KEYTYPE_H

typedef struct KeyType KeyType;

extern KeyType *make_key_type(Oid type, Oid collation);
extern bool key_type_needs_order(const KeyType *type);

/* These leak into the current memory context. */
extern uint64 key_type_hash(KeyType *type, Datum value);
extern int key_type_compare(KeyType *type, Datum a, Datum b);

#endif /* DSQUERY_EXEC_VECTOR_KEYTYPE_H */
