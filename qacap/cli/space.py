import click


@click.group()
def space():
    pass
